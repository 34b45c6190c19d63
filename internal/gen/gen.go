// Package gen writes seeded datasets.
package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// A Dataset is what the flags of "snakeq gen" ask for.
type Dataset struct {
	Count       int
	Size        string
	Walls       float64
	Maze        bool
	Seed        uint64
	Format      string
	Rotations   record.Span
	Solvable    bool
	WithAnswers bool

	rows, cols record.Span
	isSquare   bool
	written    atomic.Int64
}

// Check must pass before Write. Its error names the flag.
func (d *Dataset) Check() error {
	rows, cols, isRectangle := strings.Cut(strings.ToLower(d.Size), "x")
	d.isSquare = !isRectangle
	if d.isSquare {
		cols = rows
	}
	badSize := cmp.Or(d.rows.Set(rows), d.cols.Set(cols), grid.CheckSize(d.rows.Min, d.cols.Min), grid.CheckSize(d.rows.Max, d.cols.Max))
	switch {
	case badSize != nil:
		return fmt.Errorf("--size: %q is not a side, MIN:MAX or ROWSxCOLS, from %d to %d", d.Size, grid.MinSide, grid.MaxSide)
	case d.Count < 0:
		return fmt.Errorf("--count: %d is negative", d.Count)
	case !(d.Walls >= 0 && d.Walls <= 1):
		return fmt.Errorf("--walls: %v is not from 0 to 1", d.Walls)
	case !slices.Contains(Formats, d.Format):
		return fmt.Errorf("--format: %q is not one of %s", d.Format, strings.Join(Formats, ", "))
	case d.WithAnswers && (d.Format == "pbm" || d.Format == "npy"):
		return fmt.Errorf("--with-answers: %s holds only grids; write jsonl, csv or parquet", d.Format)
	case d.Format == "npy" && (d.rows.Min < d.rows.Max || d.cols.Min < d.cols.Max):
		return errors.New("--size: the grids of an npy have one size")
	}
	return d.checkRotations()
}

func (d *Dataset) checkRotations() error {
	r := &d.Rotations
	r.Min += r.Min % 2
	if r.Min > r.Max {
		return fmt.Errorf("--rotations: no grid needs %s, since the snake ends as it starts, and so rotates an even number of times", r)
	}
	if most := seeded.MostRotations(d.rows.Max, d.cols.Max); r.Min > most {
		return fmt.Errorf("--rotations: no %dx%d grid needs more than %d", d.rows.Max, d.cols.Max, most)
	}
	return nil
}

// Written returns how many grids Write has made. It may be called while Write runs.
func (d *Dataset) Written() int { return int(d.written.Load()) }

// Write writes the grids.
func (d *Dataset) Write(ctx context.Context, w io.Writer) error {
	out, err := d.newWriter(w)
	if err != nil {
		return err
	}
	m := maker{Dataset: d, source: seeded.New(d.Seed), choices: rand.New(rand.NewPCG(d.Seed, 1211))}
	for i := range d.Count {
		g, moves, err := m.next()
		if err == nil {
			err = out.add(i, g, moves)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		d.written.Add(1)
	}
	return out.close()
}

type maker struct {
	*Dataset
	source *seeded.Generator
	// choices is apart from source, so that they change no grid of a fixed size.
	choices *rand.Rand
	solver  solver.Solver
}

func (m *maker) pick(least, most int) int { return least + m.choices.IntN(most-least+1) }

// size leaves out those that are too small for the fewest rotations.
func (m *maker) size() (rows, cols int) {
	pickFitting := func(sides record.Span, most func(side int) int) int {
		tooSmall := sort.Search(sides.Max-sides.Min, func(i int) bool { return most(sides.Min+i) >= m.Rotations.Min })
		return m.pick(sides.Min+tooSmall, sides.Max)
	}
	if m.isSquare {
		side := pickFitting(m.rows, func(side int) int { return seeded.MostRotations(side, side) })
		return side, side
	}
	rows = pickFitting(m.rows, func(side int) int { return seeded.MostRotations(side, m.cols.Max) })
	return rows, pickFitting(m.cols, func(side int) int { return seeded.MostRotations(rows, side) })
}

// next also returns the grid's answer, if the dataset has a use for it.
func (m *maker) next() (g grid.Grid, moves int, _ error) {
	rows, cols := m.size()
	walls := m.Walls
	if m.Maze {
		walls = seeded.MazeWalls
	}
	switch {
	case m.Rotations.IsGiven():
		rotations := 2 * m.pick(m.Rotations.Min/2, min(m.Rotations.Max, seeded.MostRotations(rows, cols))/2)
		g = m.source.Rooms(rows, cols, walls, rotations)
		if moves = m.solver.Solve(g).Moves; moves != rows+cols-3+rotations {
			return g, moves, fmt.Errorf("a grid that was built for %d rotations has the answer %d, which is a fault of snakeq", rotations, moves)
		}
		return g, moves, nil
	case m.Maze:
		g = m.source.Maze(rows, cols)
	default:
		g = m.source.Random(rows, cols, walls)
	}
	if m.Solvable || m.WithAnswers {
		moves = m.solver.Solve(g).Moves
	}
	if m.Solvable && moves < 0 {
		g = m.source.WithRoute()
		if moves = m.solver.Solve(g).Moves; moves < 0 {
			return g, moves, errors.New("a grid that was given a route has none, which is a fault of snakeq")
		}
	}
	return g, moves, nil
}
