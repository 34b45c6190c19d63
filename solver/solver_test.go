package solver_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/oracle"
)

// A checker reuses one Solver for every grid, so stale buffers would show.
type checker struct {
	solver solver.Solver
	bfs    oracle.BFS
}

func (c *checker) check(t *testing.T, g grid.Grid) solver.Result {
	want := solver.Result{Outcome: solver.Solved, Moves: c.bfs.Moves(oracle.Unpack(g))}
	switch {
	case g.Wall(0, 0) || g.Wall(0, 1):
		want.Outcome = solver.StartBlocked
	case g.Wall(g.Rows()-1, g.Cols()-2) || g.Wall(g.Rows()-1, g.Cols()-1):
		want.Outcome = solver.TargetBlocked
	case want.Moves < 0:
		want.Outcome = solver.NoRoute
	}
	if got := c.solver.Solve(g); got != want {
		t.Fatalf("%.2000s: got %v, want %v", seeded.AppendJSON(nil, g), got, want)
	}
	got := c.solver.Route(g)
	if got.Outcome != want.Outcome || got.Moves != want.Moves || len(got.Path) != max(want.Moves, 0) {
		t.Fatalf("%.2000s: got route %v, want %v", seeded.AppendJSON(nil, g), got, want)
	}
	if got.Outcome == solver.Solved {
		if err := oracle.Replay(g, got.Path); err != nil {
			t.Fatalf("%.2000s: %v", seeded.AppendJSON(nil, g), err)
		}
	}
	return got
}

func TestEverySmallGrid(t *testing.T) {
	var c checker
	for rows := 2; rows <= 5; rows++ {
		for cols := 2; cols <= 5 && rows*cols <= 20; cols++ {
			bits := make([]byte, rows)
			for cells := range 1 << (rows * cols) {
				for r := range bits {
					bits[r] = byte(cells >> (r * cols) << (8 - cols))
				}
				g, err := grid.FromBits(rows, cols, bits)
				if err != nil {
					t.Fatal(err)
				}
				c.check(t, g)
			}
		}
	}
}

func TestRandomGridsAndMazes(t *testing.T) {
	var c checker
	rng, grids := rand.New(rand.NewPCG(1, 2)), seeded.New(3)
	sides := []int{2, 3, 7, 8, 9, 16, 56, 57, 63, 64, 65, 66, 100, 127, 128, 129, 130, 191, 192, 193, 300}
	rotated, stuck := 0, 0
	for range 4000 {
		rows, cols := sides[rng.IntN(len(sides))], sides[rng.IntN(len(sides))]
		res := c.check(t, grids.Random(rows, cols, rng.Float64()*0.25))
		if res.Moves > rows+cols-3 {
			rotated++
		} else if res.Moves < 0 {
			stuck++
		}
		if res := c.check(t, grids.Maze(rows, cols)); res.Outcome != solver.Solved {
			t.Fatalf("a %dx%d maze is %s", rows, cols, res.Outcome)
		}
	}
	if rotated < 200 || stuck < 200 {
		t.Errorf("weak sample: %d grids needed rotations, %d had no route", rotated, stuck)
	}
}

func TestLongThinGrids(t *testing.T) {
	var c checker
	grids := seeded.New(4)
	for _, side := range []int{2, 3, 40} {
		for _, size := range [][2]int{{side, grid.MaxSide}, {grid.MaxSide, side}} {
			c.check(t, grids.Random(size[0], size[1], 0))
			c.check(t, grids.Random(size[0], size[1], 0.02))
			c.check(t, grids.Maze(size[0], size[1]))
		}
	}
}

func TestLargestMazeRouteFitsInProportion(t *testing.T) {
	g := seeded.New(5).Maze(grid.MaxSide, grid.MaxSide)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	res := new(solver.Solver).Route(g)
	runtime.ReadMemStats(&after)
	if err := oracle.Replay(g, res.Path); err != nil || len(res.Path) != res.Moves {
		t.Fatalf("%d moves, a route of %d: %v", res.Moves, len(res.Path), err)
	}
	if n := strings.Count(res.Path, "V"); n < 1000 {
		t.Errorf("only %d turns to vertical: the maze does not twist", n)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 7*uint64(len(g.PBM())) {
		t.Errorf("allocated %d bytes for a grid of %d", used, len(g.PBM()))
	}
}

func TestWarmSolverDoesNotAllocate(t *testing.T) {
	var s solver.Solver
	source := seeded.New(6)
	grids := []grid.Grid{source.Random(16, 16, 0.1), source.Maze(100, 100), source.Random(300, 700, 0.1), {}}
	if n := testing.AllocsPerRun(10, func() {
		for _, g := range grids {
			s.Solve(g)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// A wall across the diagonal defeats the probe, and the search then floods the whole grid.
func TestAnOpenGridFitsInProportion(t *testing.T) {
	const side, stride = 4096, 4096 / 8
	bits := make([]byte, side*stride)
	copy(bits[side/2*stride+stride/2-16:], bytes.Repeat([]byte{0xff}, 32))
	g, err := grid.FromBits(side, side, bits)
	if err != nil {
		t.Fatal(err)
	}
	for times, solve := range map[float64]func(*solver.Solver, grid.Grid) solver.Result{2.1: (*solver.Solver).Solve, 6.1: (*solver.Solver).Route} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		res := solve(new(solver.Solver), g)
		runtime.ReadMemStats(&after)
		if used := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(bits)); res.Moves != 2*side-3 || used > times {
			t.Errorf("%d moves in %.2f times the grid's bytes, want %d in at most %v", res.Moves, used, 2*side-3, times)
		}
	}
}

// Fronts that lie far apart in one row are flooded one by one.
func TestFrontsFarApart(t *testing.T) {
	var c checker
	rng := rand.New(rand.NewPCG(5, 6))
	for range 60 {
		rows, cols := 30+rng.IntN(20), []int{2000, 4100, 9000, grid.MaxSide}[rng.IntN(4)]
		cells := make([][]int, rows)
		for r := range cells {
			cells[r] = make([]int, cols)
			for col := range cols {
				// The top and bottom are open, and joined by a few rough shafts.
				inShaft := col%1500 < 70 || col > cols-70
				if r > 1 && r < rows-2 && (!inShaft || rng.IntN(100) < 32) {
					cells[r][col] = 1
				}
			}
		}
		g, err := grid.FromCells(cells)
		if err != nil {
			t.Fatal(err)
		}
		c.check(t, g)
	}
}
