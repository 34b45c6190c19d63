// Package draw draws a grid with its best route, or with all that the snake can reach, and with a route that is claimed.
package draw

import (
	"fmt"
	"image"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/judge"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// A Picture is a solved grid, ready to draw.
type Picture struct {
	// Title names the grid in an image. It may be empty, or any text of a user's.
	Title string

	grid    grid.Grid
	result  solver.Result
	best    []step   // nil if there is no route
	reached []uint64 // one bit per cell, if there is no route

	ruling judge.Ruling // of a claim
	// failed is the route of a claim that is not correct, up to its first illegal move, and walk is where that ends.
	failed []step
	walk   judge.Walk
}

// A step is a cell that the tail comes to. A route has no more of them than its grid has rows and columns, however often it rotates.
type step struct {
	image.Point
	rotation byte // the last that is made there, or 0
	move     byte // that leads on, or stop
}

const stop = '.'

// New solves g.
func New(g grid.Grid) *Picture {
	p := &Picture{grid: g, result: new(solver.Solver).Route(g)}
	if p.result.Outcome == solver.Solved {
		p.best = follow(p.result.Path)
	} else {
		p.reached = reach(g)
	}
	return p
}

func follow(route string) []step {
	steps := []step{{move: stop}}
	for _, move := range []byte(route) {
		last := &steps[len(steps)-1]
		switch move {
		case 'R':
			last.move = move
			steps = append(steps, step{Point: last.Add(image.Pt(1, 0)), move: stop})
		case 'D':
			last.move = move
			steps = append(steps, step{Point: last.Add(image.Pt(0, 1)), move: stop})
		default:
			last.rotation = move
		}
	}
	return steps
}

// Claim adds a claim. A route that is one of the best takes the place of the solver's, and any other is drawn beside that.
func (p *Picture) Claim(c judge.Claim) record.Verdict {
	p.ruling = judge.Judge(c, p.grid, p.result.Moves)
	switch {
	case c.Route == "":
	case p.ruling.Verdict == record.Correct, p.ruling.Verdict == record.WrongAnswer: // that is a wrong number beside a best route
		p.best = follow(c.Route)
	default:
		p.walk = judge.Replay(p.grid, c.Route)
		p.failed = follow(c.Route[:p.walk.Legal])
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

func (p *Picture) start() [2]image.Point { return [2]image.Point{{0, 0}, {1, 0}} }

func (p *Picture) target() [2]image.Point {
	right, bottom := p.grid.Cols()-1, p.grid.Rows()-1
	return [2]image.Point{{right - 1, bottom}, {right, bottom}}
}

func (p *Picture) hasIllegalMove() bool { return p.walk.Fault != "" }

// obstacle returns the cell where the illegal move fails, or the nearest to that inside the grid.
func (p *Picture) obstacle() image.Point {
	return image.Pt(min(p.walk.Obstacle.X, p.grid.Cols()-1), min(p.walk.Obstacle.Y, p.grid.Rows()-1))
}
