package pipeline

import (
	"testing"

	"github.com/snakeq/snakeq/internal/gen/seeded"
)

func TestAFreeBlockIsFoundWhereverItLies(t *testing.T) {
	source, found := seeded.New(1), map[bool]int{}
	for i := range 3000 {
		g := source.Random(2+i%3, 2+i%25, 0.6)
		want := false
		for cell := range g.Rows() * g.Cols() {
			row, col := cell/g.Cols(), cell%g.Cols()
			want = want || !g.Wall(row, col) && !g.Wall(row, col+1) && !g.Wall(row+1, col) && !g.Wall(row+1, col+1)
		}
		if found[want]++; hasFreeBlock(g) != want {
			t.Fatalf("%q has a free block: %v", g.PBM(), want)
		}
	}
	if found[true] < 100 || found[false] < 100 {
		t.Errorf("the grids are too alike: %v", found)
	}
}
