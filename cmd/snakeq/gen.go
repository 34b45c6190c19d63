package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen"
	"github.com/snakeq/snakeq/internal/report"
)

type dataset struct {
	count      int
	size       string
	rows, cols int
	walls      float64
	maze       bool
	seed       uint64
	format     string
}

func (a *app) genCommand() *cobra.Command {
	var d dataset
	var output string
	cmd := &cobra.Command{
		Use:   "gen",
		Short: "Write a seeded dataset",
		Long:  "Gen writes random grids whose start and target are free. The same flags give the same bytes.",
		Example: `  snakeq gen --count 100000 --size 100 --walls 0.1 -o grids.jsonl
  snakeq gen --maze --size 24x40 | snakeq show -`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("format") && strings.HasSuffix(strings.ToLower(output), ".pbm") {
				d.format = "pbm"
			}
			if err := d.check(); err != nil {
				return err
			} else if d.maze && cmd.Flags().Changed("walls") {
				return usagef("give --walls or --maze, not both")
			} else if output == "" || output == "-" {
				return a.generate(cmd.Context(), &d, os.Stdout)
			}
			return writeFile(output, func(w io.Writer) error { return a.generate(cmd.Context(), &d, w) })
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&d.count, "count", "n", 1, "write `N` grids")
	flags.StringVar(&d.size, "size", "100", "the `SIZE` of each: a side, or ROWSxCOLS")
	flags.Float64Var(&d.walls, "walls", 0.1, "the `SHARE` of walls, from 0 to 1")
	flags.BoolVar(&d.maze, "maze", false, "carve one twisting route through 60% walls")
	flags.Uint64Var(&d.seed, "seed", 1, "the random `SEED`")
	flags.StringVar(&d.format, "format", "jsonl", "output `FORMAT`: jsonl or pbm")
	flags.StringVarP(&output, "output", "o", "", "write to `FILE`, not stdout")
	return cmd
}

func (d *dataset) check() error {
	rows, cols, rectangle := strings.Cut(strings.ToLower(d.size), "x")
	if !rectangle {
		cols = rows
	}
	d.rows, _ = strconv.Atoi(rows) // CheckSize refuses what an error leaves
	d.cols, _ = strconv.Atoi(cols)
	switch {
	case grid.CheckSize(d.rows, d.cols) != nil:
		return usagef("--size: %q is not a side or ROWSxCOLS, from %d to %d", d.size, grid.MinSide, grid.MaxSide)
	case d.count < 0:
		return usagef("--count: %d is negative", d.count)
	case !(d.walls >= 0 && d.walls <= 1):
		return usagef("--walls: %v is not from 0 to 1", d.walls)
	case d.format != "jsonl" && d.format != "pbm":
		return usagef("--format: %q is not jsonl or pbm", d.format)
	}
	return nil
}

func (a *app) generate(ctx context.Context, d *dataset, w io.Writer) error {
	out, source := bufio.NewWriterSize(w, 256<<10), gen.New(d.seed)
	var written atomic.Int64
	if w != os.Stdout {
		a.console.showProgress("writing", func() (int, int) { return int(written.Load()), d.count })
	}
	var line []byte
	for range d.count {
		var g grid.Grid
		if d.maze {
			g = source.Maze(d.rows, d.cols)
		} else {
			g = source.Random(d.rows, d.cols, d.walls)
		}
		if d.format == "pbm" {
			line = g.PBM()
		} else {
			line = append(gen.AppendJSON(line[:0], g), '\n')
		}
		if _, err := out.Write(line); err != nil {
			return err
		} else if written.Add(1); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err := out.Flush(); err != nil || w == os.Stdout {
		return err
	}
	a.console.endProgress()
	a.console.say("wrote " + report.Count(d.count, "grid") + report.Ending(0, time.Since(a.began)))
	return nil
}
