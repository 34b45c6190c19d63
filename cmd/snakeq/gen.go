package main

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/gen"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
)

func (a *app) genCommand() *cobra.Command {
	var d gen.Dataset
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
				d.Format = "pbm"
			}
			if err := d.Check(); err != nil {
				return usageError{err}
			}
			if d.Maze && cmd.Flags().Changed("walls") {
				return usagef("give --walls or --maze, not both")
			}
			if output == "" || output == "-" {
				return a.generate(cmd.Context(), &d, os.Stdout)
			}
			return writeFile(output, func(w io.Writer) error { return a.generate(cmd.Context(), &d, w) })
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&d.Count, "count", "n", 1, "write `N` grids")
	flags.StringVar(&d.Size, "size", "100", "the `SIZE` of each: a side, or ROWSxCOLS")
	flags.Float64Var(&d.Walls, "walls", 0.1, "the `SHARE` of walls, from 0 to 1")
	flags.BoolVar(&d.Maze, "maze", false, "carve one twisting route through 60% walls")
	flags.Uint64Var(&d.Seed, "seed", 1, "the random `SEED`")
	flags.StringVar(&d.Format, "format", "jsonl", "output `FORMAT`: jsonl or pbm")
	flags.StringVarP(&output, "output", "o", "", "write to `FILE`, not stdout")
	return cmd
}

func (a *app) generate(ctx context.Context, d *gen.Dataset, w io.Writer) error {
	if w == os.Stdout {
		return d.Write(ctx, w)
	}
	a.console.showProgress("writing", func() (int, int) { return d.Written(), d.Count })
	if err := d.Write(ctx, w); err != nil {
		return err
	}
	a.console.endProgress()
	a.console.say("wrote " + report.Count(d.Count, "grid") + "; " + report.Duration(time.Since(a.began)))
	return nil
}
