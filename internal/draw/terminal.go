package draw

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
)

// Terminal draws the picture in at most width columns. A grid that does not fit
// is shrunk, and a last line says by how much.
func (p *Picture) Terminal(width int, colour bool) string {
	longest := max(p.grid.Cols(), ceilDiv(p.grid.Rows(), 2))
	scale := ceilDiv(longest, max(width, 20))
	shrunk := fmt.Sprintf("a character is %dx%d cells\n", 2*scale, scale)
	switch {
	case 2*longest <= width:
		return p.cellByCell(width, colour)
	case colour:
		return p.halfBlocks(scale) + shrunk
	}
	return p.shaded(scale) + shrunk
}

// cellByCell draws a failed route on a grid of its own, beside the best one or, if there is no room, above it.
func (p *Picture) cellByCell(width int, colour bool) string {
	best := Picture{grid: p.grid, best: p.best, reached: p.reached}
	lines := best.cellLines(colour)
	if p.failed != nil {
		claimed := Picture{grid: p.grid, failed: p.failed, walk: p.walk}
		heading := "best"
		if p.best == nil {
			heading = "within reach"
		}
		lines = arrange(claimed.cellLines(colour), lines, heading, 2*p.grid.Cols(), width)
	}
	if p.best != nil || p.failed != nil {
		lines = append(lines, "S start  T target  →↓ the tail's moves  ↻ to vertical  ↺ to horizontal")
	}
	if p.hasIllegalMove() {
		lines = append(lines, "• where the claimed route ends  ✗ where its first illegal move fails")
	} else if p.failed != nil {
		lines = append(lines, "• where the claimed route ends")
	}
	return strings.Join(lines, "\n") + "\n"
}

// arrange puts headings above two drawings, each of whose lines takes so many columns.
func arrange(claimed, best []string, heading string, columns, width int) []string {
	indent := max(columns, len("claimed")) + 4
	if indent+max(columns, len(heading)) > width {
		return slices.Concat([]string{"claimed"}, claimed, []string{heading}, best)
	}
	lines := []string{fmt.Sprintf("%-*s%s", indent, "claimed", heading)}
	for i := range claimed {
		lines = append(lines, claimed[i]+strings.Repeat(" ", indent-columns)+best[i])
	}
	return lines
}

var arrows = map[byte]string{'R': "→", 'D': "↓", 'V': "↻", 'H': "↺", stop: "•"}

// symbols returns those of the cells that have any. Arrows follow the tail.
func (p *Picture) symbols() map[image.Point]string {
	symbols := map[image.Point]string{}
	for _, s := range slices.Concat(p.best, p.failed) {
		symbols[s.Point] = arrows[s.rotation] + arrows[s.move]
	}
	for letter, cells := range map[string][2]image.Point{"S": p.start(), "T": p.target()} {
		for _, at := range cells {
			symbols[at] = letter + strings.Trim(symbols[at], "→↓•") // a rotation stays in sight
		}
	}
	if p.failed != nil {
		end := p.walk.Snake()[0]
		if first := []rune(symbols[end])[0]; first != '•' {
			symbols[end] = string(first) + "•"
		}
	}
	if p.hasIllegalMove() {
		symbols[p.obstacle()] = "✗"
	}
	return symbols
}

// cellLines gives each cell two columns.
func (p *Picture) cellLines(colour bool) (lines []string) {
	symbols := p.symbols()
	for y, row := range p.markedTiles(1, 1) {
		var b strings.Builder
		for x, t := range row {
			symbol, marked := symbols[image.Pt(x, y)]
			switch {
			case t.shade == darkest && marked:
				symbol = string([]rune(symbol)[0]) + "█"
				if t.mark != failure {
					t.mark = unmarked
				}
			case t.shade == darkest && !colour:
				symbol = "██"
			case t.mark == reached && !colour:
				symbol = "░░"
			case !marked && t.shade < darkest:
				symbol = "·"
			}
			if colour {
				ink := shades[0]
				if !marked {
					ink = shades[2]
				}
				b.WriteString(paint(ink, t.color()))
			}
			fmt.Fprintf(&b, "%-2s", symbol)
		}
		if colour {
			b.WriteString(unpaint)
		}
		lines = append(lines, b.String())
	}
	return lines
}

// markedTiles also marks the routes and their ends.
func (p *Picture) markedTiles(w, h int) [][]tile {
	tiles := p.tiles(w, h)
	raise := func(at image.Point, m mark) {
		t := &tiles[at.Y/h][at.X/w]
		t.mark = max(t.mark, m)
	}
	for _, s := range p.best {
		raise(s.Point, onBest)
		if s.rotation != 0 {
			raise(s.Point, rotation)
		}
	}
	for _, s := range p.failed {
		raise(s.Point, onFailed)
	}
	for i := range 2 {
		raise(p.start()[i], endpoint)
		raise(p.target()[i], endpoint)
	}
	if p.hasIllegalMove() {
		raise(p.obstacle(), failure)
	} else if p.failed != nil {
		raise(p.walk.Snake()[0], failure)
	}
	return tiles
}

// markNames returns those of the marks that a shrunk grid has, by mark. The others are empty.
func (p *Picture) markNames() (names [failure + 1]string) {
	names[endpoint] = "start and target"
	if p.best != nil {
		names[onBest], names[rotation] = "best route", "rotation"
	} else {
		names[reached] = "within reach"
	}
	if p.failed != nil {
		names[onFailed], names[failure] = "claimed route", "where it ends"
	}
	if p.hasIllegalMove() {
		names[failure] = "illegal move"
	}
	return names
}

// halfBlocks draws two square tiles in each character.
func (p *Picture) halfBlocks(scale int) string {
	var b strings.Builder
	tiles := p.markedTiles(scale, scale)
	for y := 0; y < len(tiles); y += 2 {
		for x, top := range tiles[y] {
			b.WriteString(paint(top.color(), tiles[min(y+1, len(tiles)-1)][x].color()) + "▀")
		}
		b.WriteString(unpaint + "\n")
	}
	for m, name := range p.markNames() {
		if name != "" {
			b.WriteString(paint(colors[m], colors[m]) + "  " + unpaint + " " + name + "  ")
		}
	}
	return b.String()
}

func (p *Picture) shaded(scale int) string {
	const symbols = " ~*+@X!" // by mark
	var b strings.Builder
	for _, row := range p.markedTiles(scale, 2*scale) {
		for _, t := range row {
			if t.mark != unmarked {
				b.WriteByte(symbols[t.mark])
			} else {
				b.WriteRune([]rune(" ░▒▓█")[t.shade])
			}
		}
		b.WriteByte('\n')
	}
	for m, name := range p.markNames() {
		if name != "" {
			fmt.Fprintf(&b, "%c %s  ", symbols[m], name)
		}
	}
	return b.String()
}

const unpaint = "\x1b[0m"

// paint uses the 256 colours that nearly every terminal has.
func paint(ink, paper color.RGBA) string {
	return fmt.Sprintf("\x1b[38;5;%d;48;5;%dm", code(ink), code(paper))
}

func code(c color.RGBA) int {
	if max(c.R, c.G, c.B)-min(c.R, c.G, c.B) < 40 {
		return 232 + min(23, (int(c.G)-3)/10) // the grey ramp
	}
	level := func(v uint8) int { return max(0, (int(v)-35)/40) }
	return 16 + 36*level(c.R) + 6*level(c.G) + level(c.B)
}
