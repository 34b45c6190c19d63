// Package seeded makes seeded grids, and writes grids as JSON.
package seeded

import (
	"math/rand/v2"

	"github.com/snakeq/snakeq/grid"
)

// A Generator makes the same sequence of grids for the same seed, on any platform.
// Its methods panic on a size that [grid.CheckSize] refuses.
type Generator struct {
	rng        *rand.PCG
	rows, cols int
	bits       []byte
}

// New returns a generator for seed.
func New(seed uint64) *Generator { return &Generator{rng: rand.NewPCG(seed, 1210)} }

// Random makes each cell a wall with the given probability, except the start and the target.
func (g *Generator) Random(rows, cols int, walls float64) grid.Grid {
	g.scatter(rows, cols, walls)
	return g.grid()
}

// MazeWalls is the share of walls around a maze's route.
const MazeWalls = 0.6

// Maze carves one twisting route through 60% walls: short corridors one cell
// wide, joined by the 2x2 blocks that the snake needs to rotate.
func (g *Generator) Maze(rows, cols int) grid.Grid {
	g.scatter(rows, cols, MazeWalls)
	for r, c := 0, 0; r < rows-1; {
		// Legs are in proportion to what is left, so the route keeps near the diagonal.
		down, right := rows-1-r, cols-2-c
		legs := max(1, min(down, right)/4)
		dc := min(right, right/legs+int(g.rng.Uint64()%3)-1)
		dr := min(down, max(1, down/legs+int(g.rng.Uint64()%3)-1))
		dc = max(dc, 0)
		// A wall beside each corridor makes the snake turn to pass it.
		if dc > 2 {
			g.wall(r+1, c+2)
		}
		if dr > 2 {
			g.wall(r+2, c+dc+1)
		}
		g.carve(r, c, 1, dc+2)
		c += dc
		g.carve(r, c, 2, 2)
		g.carve(r, c, dr+1, 1)
		r += dr
		if r == rows-1 {
			g.carve(r-1, c, 2, 2)
			g.carve(r, c, 1, cols-c)
		} else {
			g.carve(r, c, 2, 2)
		}
	}
	return g.grid()
}

func (g *Generator) scatter(rows, cols int, walls float64) {
	g.rows, g.cols, g.bits = rows, cols, g.bits[:0]
	limit := uint64(walls * (1 << 16))
	for range rows * ((cols + 7) / 8) {
		var b uint64
		for range 2 {
			x := g.rng.Uint64()
			for range 4 {
				b = b<<1 | (x&0xffff-limit)>>63
				x >>= 16
			}
		}
		g.bits = append(g.bits, byte(b))
	}
	g.carve(0, 0, 1, 2)
	g.carve(rows-1, cols-2, 1, 2)
}

func (g *Generator) carve(row, col, height, width int) {
	for r := row; r < row+height; r++ {
		for c := col; c < col+width; c++ {
			g.bits[r*((g.cols+7)/8)+c/8] &^= 0x80 >> (c % 8)
		}
	}
}

func (g *Generator) wall(r, c int) { g.bits[r*((g.cols+7)/8)+c/8] |= 0x80 >> (c % 8) }

func (g *Generator) grid() grid.Grid {
	out, err := grid.FromBits(g.rows, g.cols, g.bits)
	if err != nil {
		panic(err)
	}
	return out
}

// AppendJSON appends g as a compact JSON array of rows.
func AppendJSON(b []byte, g grid.Grid) []byte {
	b = append(b, '[')
	for r := range g.Rows() {
		b = append(b, '[')
		for c := range g.Cols() {
			cell := byte('0')
			if g.Wall(r, c) {
				cell = '1'
			}
			b = append(b, cell, ',')
		}
		b = append(b[:len(b)-1], ']', ',')
	}
	return append(b[:len(b)-1], ']')
}
