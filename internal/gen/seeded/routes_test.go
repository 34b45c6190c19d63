package seeded

import (
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/test/oracle"
)

func TestRoomsNeedTheirRotationsByPlainBFS(t *testing.T) {
	var bfs oracle.BFS
	source := New(1)
	for rows := 2; rows < 30; rows++ {
		for cols := 2; cols < 30; cols++ {
			for rotations := 0; rotations <= MostRotations(rows, cols); rotations += 2 {
				for _, walls := range []float64{0, 0.2, 1} {
					g := source.Rooms(rows, cols, walls, rotations)
					if got := bfs.Moves(oracle.Unpack(g)); got != rows+cols-3+rotations {
						t.Fatalf("%d moves for %d rotations in %s", got, rotations, AppendJSON(nil, g))
					}
				}
			}
			source.Random(rows, cols, 0.7)
			if g := source.WithRoute(); bfs.Moves(oracle.Unpack(g)) < 0 {
				t.Fatalf("no route in %s", AppendJSON(nil, g))
			}
		}
	}
}

// It tries every grid of these sizes.
func TestNoGridNeedsMoreThanMostRotations(t *testing.T) {
	var bfs oracle.BFS
	for _, size := range [][2]int{{3, 7}, {4, 2}, {4, 3}, {4, 6}, {5, 2}, {6, 4}, {8, 3}, {11, 2}} {
		rows, cols, most := size[0], size[1], 0
		for inner := range 1 << (rows*cols - 4) { // the start and the target are free
			bits := make([]byte, rows)
			for cell := range rows * cols {
				bits[cell/cols] |= byte(inner<<2>>cell&1) << (7 - cell%cols)
			}
			g, err := grid.FromBits(rows, cols, bits)
			if err != nil {
				t.Fatal(err)
			}
			most = max(most, bfs.Moves(oracle.Unpack(g))-(rows+cols-3))
		}
		if most != MostRotations(rows, cols) {
			t.Errorf("a %dx%d grid can need %d rotations, not %d", rows, cols, most, MostRotations(rows, cols))
		}
	}
}
