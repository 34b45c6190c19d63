package draw

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/internal/judge"
	"github.com/snakeq/snakeq/test/testenv"
)

// covered searches state by state, by the rules as they are written.
func covered(g grid.Grid) map[image.Point]bool {
	cells, seen := map[image.Point]bool{}, map[[3]int]bool{}
	var visit func(r, c, vertical int)
	visit = func(r, c, vertical int) {
		if seen[[3]int{r, c, vertical}] || g.Wall(r, c) || g.Wall(r+vertical, c+1-vertical) {
			return
		}
		seen[[3]int{r, c, vertical}], cells[image.Pt(c, r)], cells[image.Pt(c+1-vertical, r+vertical)] = true, true, true
		visit(r, c+1, vertical)
		visit(r+1, c, vertical)
		if !g.Wall(r+1, c+1) {
			visit(r, c, 1-vertical)
		}
	}
	visit(0, 0, 0)
	return cells
}

func TestReach(t *testing.T) {
	source := seeded.New(1)
	for i := range 500 {
		g := source.Random(2+i%17, 2+i%23, 0.22)
		want, got := covered(g), reach(g)
		for at := range g.Rows() * g.Cols() {
			if (got[at/64]>>(at%64)&1 == 1) != want[image.Pt(at%g.Cols(), at/g.Cols())] {
				t.Fatalf("%s: cell %d", seeded.AppendJSON(nil, g), at)
			}
		}
	}
}

var shaft = testenv.Must(grid.FromCells([][]int{{0, 0, 1}, {0, 0, 1}, {0, 1, 1}, {0, 0, 1}, {0, 0, 0}}))

// expectColors looks at the middles of some cells of the PNG.
func expectColors(t *testing.T, p *Picture, want map[image.Point]color.RGBA) {
	t.Helper()
	var file bytes.Buffer
	testenv.Check(t, p.PNG(&file))
	img, s := testenv.Must(png.Decode(&file)), p.scene(Large)
	for cell, want := range want {
		at := s.middle(cell)
		if got := img.At(2*int(at.x), 2*int(at.y)); got != want {
			t.Errorf("cell %v is %v, want %v", cell, got, want)
		}
	}
}

func TestTheBestRouteInAnImage(t *testing.T) {
	expectColors(t, New(shaft), map[image.Point]color.RGBA{
		{2, 0}: shades[darkest], {1, 1}: shades[0], {0, 2}: colors[onBest], {1, 0}: colors[endpoint],
		{0, 3}: white, // in the ring of a rotation
	})
}

func TestAFailedRouteIsDrawnBesideTheBest(t *testing.T) {
	for _, c := range []struct {
		route, caption, legend string
		mark                   map[image.Point]color.RGBA
	}{
		{"DD", "illegal_move: move 2 (D) meets the wall at (2,1)", "illegal move", map[image.Point]color.RGBA{{1, 2}: colors[onFailed], {1, 1}: flesh}},
		{"D", "off_target: the route ends on (1,0) and (1,1)", "its end", map[image.Point]color.RGBA{{1, 2}: shades[darkest], {1, 1}: flesh}},
	} {
		p := New(shaft)
		p.Claim(judge.Claim{Route: c.route})
		expectColors(t, p, c.mark)
		svg := p.SVG(Large)
		for _, want := range []string{c.caption, ">" + c.legend + "<", ">claimed route<", ">best route, 7 moves<", hex(colors[onBest])} {
			if !strings.Contains(svg, want) {
				t.Errorf("the picture of %s lacks %q", c.route, want)
			}
		}
	}
}

func TestGridsOfAnyShapeAreDrawn(t *testing.T) {
	for _, g := range []grid.Grid{shaft, seeded.New(1).Random(3, 3000, 0.3), seeded.New(1).Maze(2100, 700)} {
		p := New(g)
		p.Title = "</text><script>\x00&"
		for _, size := range []Size{Large, Small} {
			var svg struct {
				Script []string `xml:"g>script"`
				Texts  []string `xml:"g>text"`
			}
			testenv.Check(t, xml.Unmarshal([]byte(p.SVG(size)), &svg))
			if svg.Script != nil || svg.Texts[0] != `</text><script>\x00&` {
				t.Errorf("the title has become %q", svg.Texts[0])
			}
		}
		if size := len(p.SVG(Small)); size > 100<<10 {
			t.Errorf("a small picture has %d bytes", size)
		}
		if text := p.Terminal(80, true); !strings.Contains(text, "\x1b[38;5;") || strings.Count(text, "\n") > 82 {
			t.Errorf("a bad drawing of %d lines", strings.Count(text, "\n"))
		}
	}
}
