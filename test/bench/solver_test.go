//go:build full

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

var kinds = []string{"walls10", "walls15", "walls20", "walls30", "maze"}

func newGrid(b *testing.B, source *seeded.Generator, kind string, side int) grid.Grid {
	percent, random := strings.CutPrefix(kind, "walls")
	if !random {
		return source.Maze(side, side)
	}
	walls, err := strconv.ParseFloat(percent, 64)
	testenv.Check(b, err)
	return source.Random(side, side, walls/100)
}

// BenchmarkSolver times the solver and plain BFS in turns, on the same grids.
func BenchmarkSolver(b *testing.B) {
	for _, kind := range kinds {
		for _, side := range []int{16, 32, 100, 256, 1024, 4096} {
			b.Run(fmt.Sprintf("%s/%d", kind, side), func(b *testing.B) { benchSolver(b, kind, side) })
		}
	}
}

func benchSolver(b *testing.B, kind string, side int) {
	// Enough grids that the branch predictor cannot learn them, and the rare slow ones count.
	grids := make([]grid.Grid, min(4096, 400<<20/(side*side)))
	boards := make([]oracle.Board, len(grids))
	source := seeded.New(1)
	for i := range grids {
		grids[i] = newGrid(b, source, kind, side)
		boards[i] = oracle.Unpack(grids[i])
	}
	var (
		s           solver.Solver
		bfs         oracle.BFS
		plain, ours time.Duration
		want        = make([]int, len(grids))
	)
	bfs.Moves(boards[0]) // both start warm
	s.Route(grids[0])
	for b.Loop() {
		start := time.Now()
		for i, board := range boards {
			want[i] = bfs.Moves(board)
		}
		middle := time.Now()
		for i, g := range grids {
			if got := s.Solve(g).Moves; got != want[i] {
				b.Fatalf("grid %d: got %d, want %d", i, got, want[i])
			}
		}
		plain, ours = plain+middle.Sub(start), ours+time.Since(middle)
	}
	solved := float64(b.N * len(grids))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours)/solved, "ns/grid")
	b.ReportMetric(float64(plain)/solved, "plain-ns/grid")
	b.ReportMetric(float64(plain)/float64(ours), "x-plain")
}
