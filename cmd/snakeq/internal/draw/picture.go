// Package draw draws a grid with its best route, or with all that the snake can reach.
package draw

import (
	"fmt"
	"image"
	"image/color"
	"strings"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/judge"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/solver"
)

// A Picture is a solved grid, ready to draw.
type Picture struct {
	grid    grid.Grid
	result  solver.Result
	steps   []step   // the tail's cells along the route
	reached []uint64 // one bit per cell, if there is no route

	// These are for a route that is claimed.
	ruling   judge.Ruling
	obstacle *image.Point // of its first illegal move
}

// A step is a cell of the route, and the move made from it. Rotations share a cell with a shift.
type step struct {
	image.Point
	move byte
}

func (s step) rotates() bool { return s.move == 'V' || s.move == 'H' }

// New solves g.
func New(g grid.Grid) *Picture {
	p := &Picture{grid: g, result: new(solver.Solver).Route(g)}
	if p.result.Outcome != solver.Solved {
		p.reached = reach(g)
		return p
	}
	p.follow(p.result.Path + "R") // the last step is to the head
	return p
}

func (p *Picture) follow(route string) {
	var at image.Point
	p.steps = nil
	for _, move := range []byte(route) {
		p.steps = append(p.steps, step{at, move})
		at = at.Add(map[byte]image.Point{'R': {X: 1}, 'D': {Y: 1}}[move])
	}
	p.steps = append(p.steps, step{at, stop})
}

// stop is the move of a route's last step.
const stop = '.'

// Claim draws a route in capital letters in place of the best one, up to its first illegal move.
func (p *Picture) Claim(route string) record.Verdict {
	walk := judge.Replay(p.grid, route)
	p.ruling, p.reached = judge.Judge(judge.Claim{Route: route}, p.grid, p.result.Moves), nil
	p.follow(route[:walk.Legal])
	if walk.Fault != "" {
		p.obstacle = &image.Point{min(walk.Obstacle.X, p.grid.Cols()-1), min(walk.Obstacle.Y, p.grid.Rows()-1)}
	}
	return p.ruling.Verdict
}

// Result returns the grid's answer, with its route.
func (p *Picture) Result() solver.Result { return p.result }

// Caption says what the picture shows.
func (p *Picture) Caption() string {
	size := fmt.Sprintf("%dx%d", p.grid.Rows(), p.grid.Cols())
	if r := p.ruling; r.Verdict != "" {
		return strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", size, r.Verdict, r.Reason), ": ")
	}
	switch p.result.Outcome {
	case solver.StartBlocked:
		return size + ", start_blocked: the start has a wall"
	case solver.TargetBlocked:
		return size + ", target_blocked: the target has a wall; the snake can reach the shaded cells"
	case solver.NoRoute:
		return size + ", no_route: the snake can reach only the shaded cells"
	}
	return fmt.Sprintf("%s, solved: %d moves, %d of them rotations", size, p.result.Moves, p.result.Moves-(p.grid.Rows()+p.grid.Cols()-3))
}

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
	onRoute
	rotation
	endpoint
	illegal
)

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

// markedTiles also marks the route and its ends.
func (p *Picture) markedTiles(w, h int) [][]tile {
	tiles := p.tiles(w, h)
	raise := func(at image.Point, m mark) {
		t := &tiles[at.Y/h][at.X/w]
		t.mark = max(t.mark, m)
	}
	for _, s := range p.steps {
		raise(s.Point, onRoute)
		if s.rotates() {
			raise(s.Point, rotation)
		}
	}
	for _, end := range p.ends() {
		raise(end, endpoint)
	}
	if p.obstacle != nil {
		raise(*p.obstacle, illegal)
	}
	return tiles
}

// ends returns the two cells of the start, then the two of the target.
func (p *Picture) ends() [4]image.Point {
	right, bottom := p.grid.Cols()-1, p.grid.Rows()-1
	return [4]image.Point{{0, 0}, {1, 0}, {right - 1, bottom}, {right, bottom}}
}

var (
	shades = [darkest + 1]color.RGBA{{248, 247, 242, 255}, {203, 206, 208, 255}, {156, 163, 172, 255}, {104, 114, 130, 255}, {52, 62, 82, 255}}
	colors = [...]color.RGBA{reached: {253, 200, 130, 255}, onRoute: {16, 163, 110, 255}, rotation: {225, 50, 100, 255}, endpoint: {50, 110, 235, 255}, illegal: {255, 110, 0, 255}}
)

func (t tile) color() color.RGBA {
	if t.mark != unmarked {
		return colors[t.mark]
	}
	return shades[t.shade]
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
