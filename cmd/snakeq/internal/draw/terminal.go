package draw

import (
	"fmt"
	"image"
	"image/color"
	"strings"
)

// Terminal draws the picture in at most width columns. A grid that does not fit
// is shrunk, and a last line says by how much.
func (p *Picture) Terminal(width int, colour bool) string {
	var b strings.Builder
	longest := max(p.grid.Cols(), ceilDiv(p.grid.Rows(), 2))
	scale := ceilDiv(longest, max(width, 20))
	switch {
	case 2*longest <= width:
		p.cellByCell(&b, colour)
		return b.String()
	case colour:
		p.halfBlocks(&b, scale)
	default:
		p.shaded(&b, scale)
	}
	fmt.Fprintf(&b, "a character is %dx%d cells\n", 2*scale, scale)
	return b.String()
}

// cellByCell gives each cell two columns. Arrows follow the tail.
func (p *Picture) cellByCell(b *strings.Builder, colour bool) {
	symbols := map[image.Point]string{}
	for _, s := range p.steps {
		symbols[s.Point] += map[byte]string{'R': "→", 'D': "↓", 'V': "↻", 'H': "↺", stop: "•"}[s.move]
	}
	for i, end := range p.ends() {
		symbols[end] = "SSTT"[i:i+1] + strings.Trim(symbols[end], "→↓•") // a rotation stays in sight
	}
	if p.obstacle != nil {
		symbols[*p.obstacle] = "✗"
	}
	for y, row := range p.markedTiles(1, 1) {
		for x, t := range row {
			symbol, marked := symbols[image.Pt(x, y)]
			switch {
			case t.mark == illegal && t.shade == darkest:
				symbol += "█"
			case t.shade == darkest && marked:
				symbol, t.mark = symbol+"█", unmarked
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
			fmt.Fprintf(b, "%-2s", symbol)
		}
		endLine(b, colour)
	}
	if p.steps != nil {
		b.WriteString("S start  T target  →↓ the tail's moves  ↻ to vertical  ↺ to horizontal\n")
	}
	if p.obstacle != nil {
		b.WriteString("✗ where the first illegal move fails\n")
	}
}

// halfBlocks draws two square tiles in each character.
func (p *Picture) halfBlocks(b *strings.Builder, scale int) {
	tiles := p.markedTiles(scale, scale)
	for y := 0; y < len(tiles); y += 2 {
		for x, top := range tiles[y] {
			b.WriteString(paint(top.color(), tiles[min(y+1, len(tiles)-1)][x].color()) + "▀")
		}
		endLine(b, true)
	}
	for m, name := range []string{reached: "reached", onRoute: "route", rotation: "rotation", endpoint: "start and target", illegal: "illegal move"} {
		isUsed := mark(m) == endpoint || (mark(m) == reached) == (p.steps == nil)
		if name != "" && isUsed && (mark(m) != illegal || p.obstacle != nil) {
			b.WriteString(paint(colors[m], colors[m]) + "  \x1b[0m " + name + "  ")
		}
	}
}

func (p *Picture) shaded(b *strings.Builder, scale int) {
	for _, row := range p.markedTiles(scale, 2*scale) {
		for _, t := range row {
			if t.mark != unmarked {
				b.WriteByte(" ~*@X!"[t.mark])
			} else {
				b.WriteRune([]rune(" ░▒▓█")[t.shade])
			}
		}
		endLine(b, false)
	}
	if p.obstacle != nil {
		b.WriteString("! illegal move  ")
	}
	if p.steps != nil {
		b.WriteString("* route  @ rotation  X start and target  ")
	} else {
		b.WriteString("~ reached  X start and target  ")
	}
}

func endLine(b *strings.Builder, colour bool) {
	if colour {
		b.WriteString("\x1b[0m")
	}
	b.WriteByte('\n')
}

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
