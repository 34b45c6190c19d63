// Package judge judges the answers and routes that a program or a model claims.
package judge

import (
	"fmt"
	"image"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A Ruling is a verdict, and its reason unless it is Correct. An invalid grid has none.
type Ruling struct {
	Verdict record.Verdict
	Reason  string
}

// Judge rules on a claim for a grid whose answer is best.
func Judge(c Claim, g grid.Grid, best int) Ruling {
	switch {
	case c.Fault != "":
		return Ruling{record.Unanswered, c.Fault}
	case c.isEmpty():
		return Ruling{record.Unanswered, "there is no claim"}
	}
	if c.Route != "" {
		walk := Replay(g, c.Route)
		switch {
		case walk.Fault != "":
			return Ruling{record.IllegalMove, walk.Fault}
		case walk.isVertical || walk.tail != image.Pt(g.Cols()-2, g.Rows()-1):
			return Ruling{record.OffTarget, fmt.Sprintf("the route ends on %s and %s, and the target is %s and %s",
				cell(walk.tail), cell(walk.head()), cell(image.Pt(g.Cols()-2, g.Rows()-1)), cell(image.Pt(g.Cols()-1, g.Rows()-1)))}
		case len(c.Route) > best:
			return Ruling{record.NotShortest, fmt.Sprintf("the route has %d moves, and the best has %d", len(c.Route), best)}
		}
	}
	if c.Moves != nil && *c.Moves != best {
		return Ruling{record.WrongAnswer, fmt.Sprintf("the claim is %d, and the answer is %d", *c.Moves, best)}
	}
	return Ruling{Verdict: record.Correct}
}

// A Walk is how far a route has been played.
type Walk struct {
	Legal int    // moves, before the first that is not
	Fault string // of that one, or empty
	// Obstacle is the cell in its way, which may lie outside the grid. For a letter that cannot be played at all, it is the tail.
	Obstacle image.Point

	snake
}

type snake struct {
	tail       image.Point
	isVertical bool
}

var right, down = image.Pt(1, 0), image.Pt(0, 1)

// Snake returns the cells of the tail and the head, after the legal moves.
func (w *Walk) Snake() [2]image.Point { return [2]image.Point{w.tail, w.head()} }

func (s snake) head() image.Point {
	if s.isVertical {
		return s.tail.Add(down)
	}
	return s.tail.Add(right)
}

func cell(p image.Point) string { return fmt.Sprintf("(%d,%d)", p.Y, p.X) }

// Replay plays a route in capital letters, up to its first illegal move.
func Replay(g grid.Grid, route string) (w Walk) {
	for ; w.Legal < len(route); w.Legal++ {
		letter := route[w.Legal]
		if why := w.move(g, letter); why != "" {
			w.Fault = fmt.Sprintf("move %d (%c) %s", w.Legal+1, letter, why)
			break
		}
	}
	return w
}

// move makes a move, or says why it cannot.
func (w *Walk) move(g grid.Grid, letter byte) string {
	next := w.snake
	w.Obstacle = w.tail
	switch {
	case letter == 'R':
		next.tail = w.tail.Add(right)
	case letter == 'D':
		next.tail = w.tail.Add(down)
	case letter == 'V' && w.isVertical:
		return "rotates a snake at " + cell(w.tail) + " that is vertical already"
	case letter == 'H' && !w.isVertical:
		return "rotates a snake at " + cell(w.tail) + " that is horizontal already"
	case letter == 'V' || letter == 'H':
		next.isVertical = !w.isVertical
	default:
		return "is none of R, D, V and H"
	}
	all := [...]image.Point{w.tail, w.head(), next.tail, next.head(), w.tail.Add(right).Add(down)}
	needed := all[:]
	if next.isVertical == w.isVertical {
		needed = needed[:4]
	}
	if w.Legal > 0 { // the snake's own cells are free, but for a wall on the start
		needed = needed[2:]
	}
	for _, p := range needed {
		if !g.Wall(p.Y, p.X) {
			continue
		}
		w.Obstacle = p
		if p.X >= g.Cols() || p.Y >= g.Rows() {
			return "leaves the grid at " + cell(p)
		}
		return "meets the wall at " + cell(p)
	}
	w.snake = next
	return ""
}
