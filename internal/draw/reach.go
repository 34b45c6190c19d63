package draw

import "github.com/snakeq/snakeq/grid"

// reach marks every cell that the snake can cover. Its tail only goes right or
// down, so one pass in reading order finds every state.
func reach(g grid.Grid) []uint64 {
	cells := make([]uint64, (g.Rows()*g.Cols()+63)/64)
	cover := func(r, c int) { cells[(r*g.Cols()+c)/64] |= 1 << ((r*g.Cols() + c) % 64) }
	// Entry c+1 is for column c: of this row once it is written, of the row above until then.
	flat, upright := make([]bool, g.Cols()+1), make([]bool, g.Cols()+1)
	flat[1] = true
	for r := range g.Rows() {
		for c := range g.Cols() {
			h, v := flat[c] || flat[c+1], upright[c] || upright[c+1]
			if !h && !v {
				continue
			}
			fitsFlat, fitsUpright := !g.Wall(r, c) && !g.Wall(r, c+1), !g.Wall(r, c) && !g.Wall(r+1, c)
			h, v = h && fitsFlat, v && fitsUpright
			if fitsFlat && fitsUpright && !g.Wall(r+1, c+1) {
				h, v = h || v, h || v
			}
			flat[c+1], upright[c+1] = h, v
			if h {
				cover(r, c)
				cover(r, c+1)
			}
			if v {
				cover(r, c)
				cover(r+1, c)
			}
		}
	}
	return cells
}
