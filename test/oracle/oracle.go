// Package oracle is the puzzle's rules written down plainly. Tests check the
// solver against it, and benchmarks use it as their baseline.
package oracle

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
)

// A Board is a grid with one byte per cell.
type Board struct {
	Rows, Cols int
	Walls      []bool
}

// Unpack converts a grid to a board.
func Unpack(g grid.Grid) Board {
	b := Board{g.Rows(), g.Cols(), make([]bool, g.Rows()*g.Cols())}
	for i := range b.Walls {
		b.Walls[i] = g.Wall(i/b.Cols, i%b.Cols)
	}
	return b
}

// BFS is breadth-first search over (row, column, orientation). It reuses its
// flat arrays, so it does not allocate once warm.
type BFS struct {
	seen  []bool
	queue []state
}

type state struct {
	row, col int16
	vertical int8
}

// Moves returns the fewest moves, or -1.
func (s *BFS) Moves(b Board) int {
	rows, cols := b.Rows, b.Cols
	free := func(r, c int) bool { return r < rows && c < cols && !b.Walls[r*cols+c] }
	if !free(0, 0) || !free(0, 1) {
		return -1
	}
	if cap(s.seen) < 2*rows*cols {
		s.seen = make([]bool, 2*rows*cols)
	}
	seen, queue := s.seen[:2*rows*cols], s.queue[:0]
	clear(seen)
	visit := func(r, c, vertical int) {
		if i := 2*(r*cols+c) + vertical; !seen[i] {
			seen[i] = true
			queue = append(queue, state{int16(r), int16(c), int8(vertical)})
		}
	}
	visit(0, 0, 0)
	for head, moves := 0, 0; head < len(queue); moves++ {
		for end := len(queue); head < end; head++ {
			r, c := int(queue[head].row), int(queue[head].col)
			if queue[head].vertical == 1 {
				if free(r+2, c) {
					visit(r+1, c, 1)
				}
				if free(r, c+1) && free(r+1, c+1) {
					visit(r, c+1, 1)
					visit(r, c, 0)
				}
				continue
			}
			if r == rows-1 && c == cols-2 {
				s.queue = queue
				return moves
			}
			if free(r, c+2) {
				visit(r, c+1, 0)
			}
			if free(r+1, c) && free(r+1, c+1) {
				visit(r+1, c, 0)
				visit(r, c, 1)
			}
		}
	}
	s.queue = queue
	return -1
}

// Replay plays path from the start, and reports an illegal move or a wrong end.
func Replay(g grid.Grid, path string) error {
	r, c, vertical := 0, 0, false
	if g.Wall(0, 0) || g.Wall(0, 1) {
		return fmt.Errorf("route %.20q leaves a blocked start", path)
	}
	for i, move := range path {
		below := !g.Wall(r+1, c) && !g.Wall(r+1, c+1)
		beside := !g.Wall(r, c+1) && !g.Wall(r+1, c+1)
		switch {
		case move == 'R' && (vertical && beside || !vertical && !g.Wall(r, c+2)):
			c++
		case move == 'D' && (!vertical && below || vertical && !g.Wall(r+2, c)):
			r++
		case move == 'V' && !vertical && below, move == 'H' && vertical && beside:
			vertical = !vertical
		default:
			return fmt.Errorf("move %d (%c) is illegal at (%d,%d)", i, move, r, c)
		}
	}
	if vertical || r != g.Rows()-1 || c != g.Cols()-2 {
		return fmt.Errorf("the route ends at (%d,%d), vertical %t", r, c, vertical)
	}
	return nil
}
