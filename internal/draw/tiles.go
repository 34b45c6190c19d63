package draw

import "image/color"

// A tile stands for a block of cells. Later marks hide earlier ones.
type tile struct {
	shade uint8 // the share of walls, from 0 to darkest
	mark  mark
}

const darkest = 4

type mark uint8

const (
	unmarked mark = iota
	reached
	onBest
	onFailed
	rotation
	endpoint
	failure // where a route goes wrong or ends
)

// The two routes have colours that readers who confuse red and green can tell apart, and that differ in grey too.
var (
	shades = [darkest + 1]color.RGBA{{248, 247, 242, 255}, {203, 206, 208, 255}, {156, 163, 172, 255}, {104, 114, 130, 255}, {52, 62, 82, 255}}
	colors = [...]color.RGBA{
		reached: {250, 226, 150, 255}, onBest: {40, 185, 145, 255}, onFailed: {205, 45, 25, 255},
		rotation: {150, 80, 200, 255}, endpoint: {50, 110, 235, 255}, failure: {255, 110, 0, 255},
	}
)

func (t tile) color() color.RGBA {
	if t.mark != unmarked {
		return colors[t.mark]
	}
	return shades[t.shade]
}

// tiles cuts the grid into blocks of w by h cells, and marks what is reached.
func (p *Picture) tiles(w, h int) [][]tile {
	rows, cols := p.grid.Rows(), p.grid.Cols()
	tiles := make([][]tile, ceilDiv(rows, h))
	for y := range tiles {
		tiles[y] = make([]tile, ceilDiv(cols, w))
		for x := range tiles[y] {
			walls, cells := 0, 0
			for r := y * h; r < min(rows, y*h+h); r++ {
				for c := x * w; c < min(cols, x*w+w); c++ {
					cells++
					if p.grid.Wall(r, c) {
						walls++
					} else if i := r*cols + c; p.reached != nil && p.reached[i/64]>>(i%64)&1 != 0 {
						tiles[y][x].mark = reached
					}
				}
			}
			tiles[y][x].shade = uint8((2*darkest*walls + cells) / (2 * cells))
		}
	}
	return tiles
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
