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
	"github.com/snakeq/snakeq/internal/seeded"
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

func TestImages(t *testing.T) {
	g, err := grid.FromCells([][]int{{0, 0, 1}, {0, 0, 1}, {0, 1, 1}, {0, 0, 1}, {0, 0, 0}})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := New(g).PNG(&file); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	for cell, want := range map[image.Point]color.RGBA{
		{2, 0}: shades[darkest], {1, 1}: shades[0], {0, 2}: colors[onRoute], {0, 3}: colors[rotation], {2, 4}: colors[endpoint],
	} {
		if got := img.At(frame+cell.X*48+24, frame+cell.Y*48+24); got != want {
			t.Errorf("cell %v is %v, want %v", cell, got, want)
		}
	}
	for _, g := range []grid.Grid{g, seeded.New(1).Random(3, 3000, 0.3), seeded.New(1).Maze(2100, 700)} {
		var svg strings.Builder
		if err := New(g).SVG(&svg); err != nil || xml.Unmarshal([]byte(svg.String()), new(struct{})) != nil || !strings.Contains(svg.String(), hex(shades[darkest])) {
			t.Errorf("a bad SVG (%v): %.500s", err, svg.String())
		}
		if text := New(g).Terminal(80, true); !strings.Contains(text, "\x1b[38;5;") || strings.Count(text, "\n") > 82 {
			t.Errorf("a bad drawing of %d lines", strings.Count(text, "\n"))
		}
	}
}
