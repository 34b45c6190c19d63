package draw

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// PNG writes the picture as a PNG image. Unless the grid is very large, it has twice the pixels of the SVG on each side.
func (p *Picture) PNG(out io.Writer) error {
	s := p.scene(Large)
	c := canvas{density: 2}
	if s.cell < 2 {
		c.density = 1
	}
	c.RGBA = image.NewRGBA(image.Rectangle{Max: s.size.Mul(c.density)})
	c.fill(image.Rectangle{Max: s.size}, white)
	for _, b := range s.boxes {
		c.fill(b.Rectangle, b.color)
	}
	perTile := s.board.Dy() / len(s.tiles)
	for y, row := range s.tiles {
		for x, t := range row {
			if t != (tile{}) {
				c.fill(image.Rect(0, 0, perTile, perTile).Add(s.board.Min).Add(image.Pt(x, y).Mul(perTile)), t.color())
			}
		}
	}
	for _, stroke := range s.strokes {
		for i := 1; i < len(stroke.points); i++ {
			c.line(stroke.points[i-1], stroke.points[i], stroke.width, stroke.color)
		}
	}
	writer := font.Drawer{Dst: c, Src: image.NewUniform(ink), Face: newFace(textSize * c.density)}
	for _, t := range s.texts {
		writer.Dot = fixed.P(t.at.X*c.density, t.at.Y*c.density)
		writer.DrawString(t.content)
	}
	return png.Encode(out, c.RGBA)
}

// A canvas takes the lengths of a scene.
type canvas struct {
	*image.RGBA
	density int // its pixels to one of those
}

func (c canvas) fill(r image.Rectangle, paint color.RGBA) {
	r = image.Rectangle{Min: r.Min.Mul(c.density), Max: r.Max.Mul(c.density)}
	draw.Draw(c.RGBA, r, image.NewUniform(paint), image.Point{}, draw.Src)
}

// line draws one with round ends. Its outline is half a circle around each.
func (c canvas) line(a, b point, width float64, paint color.RGBA) {
	density := float64(c.density)
	a, b = point{a.x * density, a.y * density}, point{b.x * density, b.y * density}
	radius := width * density / 2
	area := image.Rect(int(a.x), int(a.y), int(b.x), int(b.y)).Inset(-int(radius) - 2).Intersect(c.Rect)
	pen := vector.NewRasterizer(area.Dx(), area.Dy())
	const sides = 16 // of half a circle
	heading := math.Atan2(b.y-a.y, b.x-a.x)
	for half, end := range []point{b, a} {
		for i := range sides + 1 {
			sin, cos := math.Sincos(heading + math.Pi*(float64(half)-0.5+float64(i)/sides))
			x, y := float32(end.x+cos*radius)-float32(area.Min.X), float32(end.y+sin*radius)-float32(area.Min.Y)
			if half == 0 && i == 0 {
				pen.MoveTo(x, y)
			}
			pen.LineTo(x, y)
		}
	}
	pen.ClosePath()
	pen.Draw(c.RGBA, area, image.NewUniform(paint), image.Point{})
}
