package main

import (
	"context"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
)

func (a *app) getCommand() *cobra.Command {
	return withKeys(&cobra.Command{
		Use:   "get HASH|PATH...",
		Short: "Read answers from the cache only",
		Long: `Get reads the cache only: it needs no worker and enqueues nothing. 64 hex digits
are a hash; write ./NAME for a file of such a name.`,
		Example: `  snakeq get examples/corridor.json
  snakeq get "$(sha256sum < grid.pbm | cut -c1-64)"`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.get(cmd.Context(), args) },
	}, formatKeys, inputKeys, []string{"paths"})
}

var shortHash = regexp.MustCompile(`^[0-9a-f]{12,}$`)

func (a *app) get(ctx context.Context, args []string) (err error) {
	inputs := make([]*gridfile.Reader, len(args)) // nil for a hash
	for i, arg := range args {
		if _, notHash := grid.ParseHash(arg); notHash == nil {
			continue
		} else if _, missing := os.Stat(arg); missing != nil && shortHash.MatchString(arg) {
			return usagef("%s is no file, and a hash has 64 digits: --format jsonl or csv prints them all", arg)
		}
		if inputs[i], err = a.open(ctx, args[i:i+1]); err != nil {
			return err
		}
	}
	return a.withClient(ctx, func(c *enqueue.Client) error {
		out, opts := a.newPrinter(), enqueue.LookupOptions{Paths: a.settings.Paths}
		a.console.showProgress("reading", out.progress)
		for i := 0; i < len(args) && err == nil; i++ {
			if inputs[i] != nil {
				err = c.Lookup(ctx, inputs[i].All(), opts, out.print)
				continue
			}
			var row enqueue.Row
			hash, _ := grid.ParseHash(args[i]) // checked above
			if row, err = c.LookupHash(ctx, hash, opts); err == nil {
				err = out.print([]enqueue.Row{row})
			}
		}
		return out.finish(err, slices.DeleteFunc(inputs, func(r *gridfile.Reader) bool { return r == nil })...)
	})
}
