package draw

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strings"

	"golang.org/x/image/vector"
)

// maxTiles is the side of the largest square image. Grids of more cells are shrunk.
const maxTiles = 1024

// frame is the width in pixels of a border, which holds what overlaps the grid's edge.
const frame = 8

// A layout is what SVG and PNG share. Lengths are in cells.
type layout struct {
	tiles   [][]tile
	scale   int         // cells to a tile's side
	zoom    float64     // pixels to a cell
	size    image.Point // in pixels, with the frame
	strokes []stroke
}

// A stroke is a line with round ends through the middles of cells, or one dot.
type stroke struct {
	points []image.Point
	width  float64
	color  color.RGBA
}

func (p *Picture) layout() layout {
	longest := max(p.grid.Rows(), p.grid.Cols())
	l := layout{scale: int(math.Ceil(math.Sqrt(float64(p.grid.Rows()*p.grid.Cols())) / maxTiles))}
	l.tiles = p.tiles(l.scale, l.scale)
	perTile := min(48, max(1, maxTiles/ceilDiv(longest, l.scale)))
	l.size, l.zoom = image.Pt(len(l.tiles[0]), len(l.tiles)).Mul(perTile).Add(image.Pt(2*frame, 2*frame)), float64(perTile)/float64(l.scale)

	// On a large grid the route is wider than a cell, so that it can be seen.
	line := max(0.34, 6/l.zoom)
	var corners []image.Point
	for i, s := range p.steps {
		if i == 0 || i == len(p.steps)-1 || s.move != p.steps[i-1].move {
			corners = append(corners, s.Point)
		}
	}
	ends := p.ends()
	l.strokes = []stroke{{corners, line, colors[onRoute]}}
	for i := 0; i < len(ends); i += 2 {
		l.strokes = append(l.strokes, stroke{ends[i : i+2], max(0.62, 14/l.zoom), colors[endpoint]})
	}
	for _, s := range p.steps {
		if s.rotates() {
			l.strokes = append(l.strokes, stroke{[]image.Point{s.Point, s.Point}, max(0.56, 8/l.zoom), colors[rotation]})
		}
	}
	if at := p.obstacle; at != nil {
		l.strokes = append(l.strokes, stroke{[]image.Point{*at, *at}, max(0.8, 16/l.zoom), colors[illegal]})
	}
	return l
}

// SVG writes the picture as an SVG image.
func (p *Picture) SVG(out io.Writer) error {
	l := p.layout()
	var b strings.Builder
	width, height := len(l.tiles[0]), len(l.tiles)
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d"><title>%s</title>`+"\n",
		l.size.X, l.size.Y, p.Caption())
	fmt.Fprintf(&b, `<rect width="100%%" height="100%%" fill="%s"/><g transform="translate(%d %[2]d) scale(%g)">`+"\n", hex(shades[1]), frame, l.zoom)
	fmt.Fprintf(&b, `<g transform="scale(%d)" shape-rendering="crispEdges"><path fill="%s" d="M0 0h%dv%dH0z"/>`+"\n", l.scale, hex(shades[0]), width, height)
	for _, c := range append(shades[1:], colors[reached]) {
		if runs := l.runs(c); runs != "" {
			fmt.Fprintf(&b, `<path stroke="%s" d="%s"/>`+"\n", hex(c), runs)
		}
	}
	b.WriteString(`</g><g transform="translate(.5 .5)" fill="none" stroke-linecap="round" stroke-linejoin="round">` + "\n")
	for _, s := range l.strokes {
		fmt.Fprintf(&b, `<polyline stroke="%s" stroke-width="%.2f" points="`, hex(s.color), s.width)
		for _, at := range s.points {
			fmt.Fprintf(&b, "%d,%d ", at.X, at.Y)
		}
		b.WriteString("\"/>\n")
	}
	b.WriteString("</g></g></svg>\n")
	_, err := io.WriteString(out, b.String())
	return err
}

// runs is an SVG path along each run of tiles of one colour.
func (l *layout) runs(c color.RGBA) string {
	var b strings.Builder
	for y, row := range l.tiles {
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

// PNG writes the picture as a PNG image.
func (p *Picture) PNG(out io.Writer) error {
	l := p.layout()
	img := image.NewRGBA(image.Rectangle{Max: l.size})
	inside := img.Bounds().Inset(frame)
	perTile := inside.Dy() / len(l.tiles)
	for y := range l.size.Y {
		for x := range l.size.X {
			img.SetRGBA(x, y, shades[1])
			if image.Pt(x, y).In(inside) {
				img.SetRGBA(x, y, l.tiles[(y-frame)/perTile][(x-frame)/perTile].color())
			}
		}
	}
	pen := vector.NewRasterizer(l.size.X, l.size.Y)
	for i, s := range l.strokes {
		for k := 1; k < len(s.points); k++ {
			l.capsule(pen, s.points[k-1], s.points[k], s.width)
		}
		if i+1 == len(l.strokes) || l.strokes[i+1].color != s.color {
			pen.Draw(img, img.Bounds(), image.NewUniform(s.color), image.Point{})
			pen.Reset(l.size.X, l.size.Y)
		}
	}
	return png.Encode(out, img)
}

// capsule outlines a line with round ends, from a to a point b right of or below it.
func (l *layout) capsule(pen *vector.Rasterizer, a, b image.Point, width float64) {
	const sides = 24
	for i := range sides {
		sin, cos := math.Sincos((float64(i) + 0.5) * 2 * math.Pi / sides)
		at := a
		if cos > 0 {
			at.X = b.X
		}
		if sin > 0 {
			at.Y = b.Y
		}
		x, y := float32(frame+(float64(at.X)+0.5+cos*width/2)*l.zoom), float32(frame+(float64(at.Y)+0.5+sin*width/2)*l.zoom)
		if i == 0 {
			pen.MoveTo(x, y)
		}
		pen.LineTo(x, y)
	}
	pen.ClosePath()
}
