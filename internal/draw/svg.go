package draw

import (
	"encoding/xml"
	"fmt"
	"image/color"
	"strings"

	"github.com/snakeq/snakeq/internal/output/record"
)

// SVG returns the picture as an SVG image, which may also stand in a page. Users' text in it is escaped.
func (p *Picture) SVG(size Size) string {
	s := p.scene(size)
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`, s.size.X, s.size.Y)
	fmt.Fprintf(&b, `<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/>`+"\n", escape(record.Clean(p.Caption())))
	for _, box := range s.boxes {
		fmt.Fprintf(&b, `<path fill="%s" d="M%d %dh%dv%dh-%[4]dz"/>`+"\n", hex(box.color), box.Min.X, box.Min.Y, box.Dx(), box.Dy())
	}
	fmt.Fprintf(&b, `<g transform="translate(%d %d) scale(%d)" shape-rendering="crispEdges">`, s.board.Min.X, s.board.Min.Y, s.board.Dy()/len(s.tiles))
	for _, c := range append(shades[1:], colors[reached]) {
		if runs := s.runs(c); runs != "" {
			fmt.Fprintf(&b, `<path stroke="%s" d="%s"/>`+"\n", hex(c), runs)
		}
	}
	b.WriteString(`</g><g fill="none" stroke-linecap="round" stroke-linejoin="round">` + "\n")
	for _, stroke := range s.strokes {
		fmt.Fprintf(&b, `<polyline stroke="%s" stroke-width="%.1f" points="`, hex(stroke.color), stroke.width)
		for _, at := range stroke.points {
			fmt.Fprintf(&b, "%.1f,%.1f ", at.x, at.y)
		}
		b.WriteString("\"/>\n")
	}
	fmt.Fprintf(&b, `</g><g fill="%s" font-family="Helvetica,Arial,sans-serif" font-size="%d">`+"\n", hex(ink), textSize)
	for _, t := range s.texts {
		fmt.Fprintf(&b, `<text x="%d" y="%d">%s</text>`+"\n", t.at.X, t.at.Y, escape(t.content))
	}
	b.WriteString("</g></svg>\n")
	return b.String()
}

// runs is a path along each run of tiles of one colour.
func (s *scene) runs(c color.RGBA) string {
	var b strings.Builder
	for y, row := range s.tiles {
		for x := 0; x < len(row); x++ {
			start := x
			for x < len(row) && row[x].color() == c {
				x++
			}
			if x > start {
				fmt.Fprintf(&b, "M%d %d.5h%d", start, y, x-start)
			}
		}
	}
	return b.String()
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // memory cannot fail
	return b.String()
}
