package draw

import (
	"image"
	"image/color"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"

	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
)

// This file lays out the title, the caption and the legend below the board.

// A text is one line, which begins on its baseline.
type text struct {
	at      image.Point
	content string
}

// These are in pixels.
const textSize, lineHeight, symbolWidth = 14, 21, 26

var typeface = sync.OnceValue(func() *opentype.Font {
	parsed, _ := opentype.Parse(goregular.TTF) // it is part of the program
	return parsed
})

func newFace(size int) font.Face {
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: float64(size), DPI: 72}) // it returns no error
	return face
}

// textWidth allows for the viewer of an SVG, whose font may be wider than ours.
func textWidth(face font.Face, s string) int {
	width := 0
	for _, r := range s {
		advance, isKnown := face.GlyphAdvance(r)
		if isKnown {
			width += int(advance)
		} else {
			width += textSize << 6
		}
	}
	return width * 108 / 100 >> 6
}

func (p *Picture) addNotes(s *scene) {
	face := newFace(textSize)
	y := s.board.Max.Y + margin/2
	const longestTitle = 120
	title, caption := record.Excerpt(p.Title, longestTitle), record.Clean(p.Caption())
	lineWidth := (s.size.X - 2*margin) * 9 / 10 // signs such as < and \ differ most between fonts
	for _, line := range slices.Concat(wrap(face, title, lineWidth), wrap(face, caption, lineWidth)) {
		y += lineHeight
		s.texts = append(s.texts, text{image.Pt(margin, y), line})
	}

	const gap, column = 6, 109 // the entries stand in columns, three to the narrowest image
	x := margin
	y += lineHeight + margin/2
	for _, entry := range p.legend(s) {
		width := symbolWidth + gap + textWidth(face, entry.name)
		if x+width > s.size.X-margin {
			x, y = margin, y+lineHeight
		}
		entry.addSymbol(point{float64(x + symbolWidth/2), float64(y - textSize/3)})
		s.texts = append(s.texts, text{image.Pt(x+symbolWidth+gap, y), entry.name})
		x += ceilDiv(width+margin, column) * column
	}
	s.size.Y = y + margin
}

// wrap breaks a text at spaces where it can.
func wrap(face font.Face, s string, width int) (lines []string) {
	line := ""
	for _, r := range s {
		if r != ' ' && textWidth(face, line+string(r)) > width {
			end := strings.LastIndexByte(line, ' ') + 1
			if end == 0 {
				end = len(line)
			}
			lines, line = append(lines, strings.TrimSpace(line[:end])), line[end:]
		}
		line += string(r)
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

// A legendEntry explains one symbol, which it can draw around a point.
type legendEntry struct {
	name      string
	addSymbol func(middle point)
}

// legend returns an entry for each symbol that the picture has.
func (p *Picture) legend(s *scene) []legendEntry {
	const unit = 18
	snake := func(add func(tail, head point, unit float64)) func(point) {
		return func(at point) { add(at.moved(-6, 0), at.moved(6, 0), unit) }
	}
	line := func(c color.RGBA) func(point) {
		return func(at point) { s.addLine(4, c, at.moved(-10, 0), at.moved(10, 0)) }
	}
	square := func(c color.RGBA) func(point) {
		return func(at point) {
			s.boxes = append(s.boxes, box{image.Rect(-7, -7, 7, 7).Add(image.Pt(int(at.x), int(at.y))), c})
		}
	}
	wall := "wall"
	if len(s.tiles) < p.grid.Rows() {
		wall = "walls, darker where there are more"
	}
	entries := []legendEntry{{"start", snake(s.addStart)}, {"target", snake(s.addTarget)}, {wall, square(shades[darkest])}}
	if p.best != nil {
		entries = append(entries, legendEntry{"best route, " + report.Count(p.result.Moves, "move"), line(colors[onBest])})
	} else {
		entries = append(entries, legendEntry{"within reach; there is no route", square(colors[reached])})
	}
	rotates := func(s step) bool { return s.rotation != 0 }
	if slices.ContainsFunc(p.best, rotates) || slices.ContainsFunc(p.failed, rotates) {
		entries = append(entries, legendEntry{"rotation", func(at point) { s.addRotation(at, 26, shades[3]) }})
	}
	if p.failed != nil {
		entries = append(entries, legendEntry{"claimed route", line(colors[onFailed])}, legendEntry{"its end", snake(s.addFailedSnake)})
	}
	if p.hasIllegalMove() {
		entries = append(entries, legendEntry{"illegal move", func(at point) { s.addCross(at, 24) }})
	}
	return entries
}
