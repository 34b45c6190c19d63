package draw

import (
	"image"
	"image/color"
	"math"
)

// A Size bounds an image of a grid.
type Size struct {
	pixels int // that the grid's longer side is fitted to
	// A grid is shrunk to so many tiles: on the side of a square, and on its longer side.
	squareTiles, longTiles int
}

// Large is for an image of its own, and Small for one of many on a page.
var (
	Large = Size{pixels: 1024, squareTiles: 1024, longTiles: math.MaxInt32}
	Small = Size{pixels: leastWidth - 2*margin, squareTiles: 109, longTiles: leastWidth - 2*margin}
)

// These are in pixels.
const margin, leastWidth, largestCell = 16, 360, 48

var (
	white = color.RGBA{255, 255, 255, 255}
	ink   = color.RGBA{28, 36, 48, 255}
	ruled = color.RGBA{226, 226, 222, 255}
	flesh = color.RGBA{252, 214, 204, 255} // of the snake where it has failed
)

// A scene is what SVG and PNG draw, in this order. Its lengths are in pixels.
type scene struct {
	size    image.Point
	boxes   []box
	board   image.Rectangle
	tiles   [][]tile // of the board; those that are free are not drawn
	strokes []stroke
	texts   []text

	cell float64 // the side of one
}

type box struct {
	image.Rectangle
	color color.RGBA
}

type point struct{ x, y float64 }

func (p point) moved(x, y float64) point { return point{p.x + x, p.y + y} }

// A stroke is a line with round ends and corners. A dot has one point twice.
type stroke struct {
	points []point
	width  float64
	color  color.RGBA
}

func (p *Picture) scene(size Size) *scene {
	rows, cols := p.grid.Rows(), p.grid.Cols()
	longest := max(rows, cols)
	scale := max(ceilDiv(int(math.Ceil(math.Sqrt(float64(rows*cols)))), size.squareTiles), ceilDiv(longest, size.longTiles))
	perTile := min(largestCell, max(1, size.pixels/ceilDiv(longest, scale)))

	s := &scene{tiles: p.tiles(scale, scale), cell: float64(perTile) / float64(scale)}
	board := image.Pt(len(s.tiles[0]), len(s.tiles)).Mul(perTile)
	s.size.X = max(leastWidth, board.X+2*margin)
	s.board = image.Rectangle{Max: board}.Add(image.Pt((s.size.X-board.X)/2, margin))
	s.addBoard()
	p.addRoutes(s)
	p.addNotes(s)
	return s
}

// addBoard adds what lies under the walls.
func (s *scene) addBoard() {
	b := s.board
	s.boxes = append(s.boxes, box{b.Inset(-1), shades[2]}, box{b, shades[0]})
	const leastRuled = 10
	if s.cell < leastRuled {
		return
	}
	for x := b.Min.X + int(s.cell); x < b.Max.X; x += int(s.cell) {
		s.boxes = append(s.boxes, box{image.Rect(x, b.Min.Y, x+1, b.Max.Y), ruled})
	}
	for y := b.Min.Y + int(s.cell); y < b.Max.Y; y += int(s.cell) {
		s.boxes = append(s.boxes, box{image.Rect(b.Min.X, y, b.Max.X, y+1), ruled})
	}
}

func (s *scene) middle(cell image.Point) point {
	return point{float64(s.board.Min.X) + (float64(cell.X)+0.5)*s.cell, float64(s.board.Min.Y) + (float64(cell.Y)+0.5)*s.cell}
}

func (p *Picture) addRoutes(s *scene) {
	// On a large grid the marks are larger than a cell, so that they can be seen.
	unit := max(s.cell, 16)
	start, target, snake := p.start(), p.target(), p.walk.Snake()
	if p.failed != nil {
		s.addFailedSnake(s.middle(snake[0]), s.middle(snake[1]), unit)
	}
	s.addStart(s.middle(start[0]), s.middle(start[1]), unit)
	s.addTarget(s.middle(target[0]), s.middle(target[1]), unit)

	// Two routes run side by side, like the lines on a map of a metro.
	apart := 0.0
	if p.best != nil && p.failed != nil {
		apart = 0.13 * unit
	}
	s.addRoute(p.best, -apart, unit, colors[onBest])
	s.addRoute(p.failed, apart, unit, colors[onFailed])
	if p.hasIllegalMove() {
		at := s.middle(p.walk.Obstacle) // a move that leaves the grid is marked on its edge
		s.addCross(point{min(at.x, float64(s.board.Max.X)), min(at.y, float64(s.board.Max.Y))}, max(unit, 24))
	}
}

func (s *scene) addLine(width float64, c color.RGBA, points ...point) {
	s.strokes = append(s.strokes, stroke{points, width, c})
}

// addRoute moves the route up and to the right by shift.
func (s *scene) addRoute(steps []step, shift, unit float64, c color.RGBA) {
	var corners []point
	for i, step := range steps {
		if i == 0 || step.move != steps[i-1].move {
			corners = append(corners, s.middle(step.Point).moved(shift, -shift))
		}
	}
	if len(corners) > 1 {
		s.addLine(0.19*unit, c, corners...)
	}
	var latest point
	for _, step := range steps {
		at := s.middle(step.Point).moved(shift, -shift)
		if isHidden := math.Hypot(at.x-latest.x, at.y-latest.y) < 0.2*unit; step.rotation != 0 && !isHidden {
			s.addRotation(at, unit, c)
			latest = at
		}
	}
}

func (s *scene) addRotation(at point, unit float64, c color.RGBA) {
	s.addLine(max(0.4*unit, 9), c, at, at)
	s.addLine(max(0.18*unit, 4), white, at, at)
}

func (s *scene) addStart(tail, head point, unit float64) {
	s.addLine(0.66*unit, colors[endpoint], tail, head)
}

func (s *scene) addTarget(tail, head point, unit float64) {
	s.addStart(tail, head, unit)
	s.addLine(0.66*unit-max(0.12*unit, 4), white, tail, head)
}

func (s *scene) addFailedSnake(tail, head point, unit float64) {
	s.addLine(0.9*unit, colors[onFailed], tail, head)
	s.addLine(0.9*unit-max(0.08*unit, 3), flesh, tail, head)
}

func (s *scene) addCross(at point, unit float64) {
	arm := 0.2 * unit
	for _, pen := range []stroke{{width: 0.26 * unit, color: white}, {width: 0.13 * unit, color: colors[onFailed]}} {
		s.addLine(pen.width, pen.color, at.moved(-arm, -arm), at.moved(arm, arm))
		s.addLine(pen.width, pen.color, at.moved(-arm, arm), at.moved(arm, -arm))
	}
}
