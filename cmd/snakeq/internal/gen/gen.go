// Package gen writes seeded datasets.
package gen

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/seeded"
)

// A Dataset is what the flags of "snakeq gen" ask for.
type Dataset struct {
	Count  int
	Size   string
	Walls  float64
	Maze   bool
	Seed   uint64
	Format string

	rows, cols int
	written    atomic.Int64
}

// Check must pass before Write. Its error names the flag.
func (d *Dataset) Check() error {
	rows, cols, rectangle := strings.Cut(strings.ToLower(d.Size), "x")
	if !rectangle {
		cols = rows
	}
	d.rows, _ = strconv.Atoi(rows) // CheckSize refuses what an error leaves
	d.cols, _ = strconv.Atoi(cols)
	switch {
	case grid.CheckSize(d.rows, d.cols) != nil:
		return fmt.Errorf("--size: %q is not a side or ROWSxCOLS, from %d to %d", d.Size, grid.MinSide, grid.MaxSide)
	case d.Count < 0:
		return fmt.Errorf("--count: %d is negative", d.Count)
	case !(d.Walls >= 0 && d.Walls <= 1):
		return fmt.Errorf("--walls: %v is not from 0 to 1", d.Walls)
	case d.Format != "jsonl" && d.Format != "pbm":
		return fmt.Errorf("--format: %q is not jsonl or pbm", d.Format)
	}
	return nil
}

// Written returns how many grids Write has made. It may be called while Write runs.
func (d *Dataset) Written() int { return int(d.written.Load()) }

// Write writes the grids.
func (d *Dataset) Write(ctx context.Context, w io.Writer) error {
	out, source := bufio.NewWriterSize(w, 256<<10), seeded.New(d.Seed)
	var line []byte
	for range d.Count {
		var g grid.Grid
		if d.Maze {
			g = source.Maze(d.rows, d.cols)
		} else {
			g = source.Random(d.rows, d.cols, d.Walls)
		}
		if d.Format == "pbm" {
			line = g.PBM()
		} else {
			line = append(seeded.AppendJSON(line[:0], g), '\n')
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
		d.written.Add(1)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return out.Flush()
}
