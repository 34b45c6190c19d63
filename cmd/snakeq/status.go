package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
)

func (a *app) statusCommand() *cobra.Command {
	return withKeys(&cobra.Command{
		Use:               "status [BATCH]",
		Short:             "Print one row for that batch, or for each batch",
		Example:           "  snakeq status\n  snakeq status maps --format jsonl",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeBatch,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withClient(cmd.Context(), func(c *enqueue.Client) error { return a.printStatus(cmd.Context(), c, args...) })
		},
	}, formatKeys)
}

// printStatus prints the one batch named, or else all.
func (a *app) printStatus(ctx context.Context, c *enqueue.Client, id ...string) (err error) {
	batches := make([]enqueue.Status, 1)
	if len(id) == 0 {
		batches, err = c.Batches(ctx)
	} else {
		batches[0], err = c.Status(ctx, id[0])
	}
	if err != nil {
		return err
	} else if len(batches) == 0 {
		a.console.say("there are no batches")
	}
	w := report.New(a.stdout(), "batch", "state", "total", "done", "cached", "invalid", "priority", "created", "error",
		"waiting", "cache_failed", "cache_full", "bytes", "bytes_done", "mismatched", "uncompared")
	for _, b := range batches {
		w.Text(b.Batch)
		w.Text(string(b.State))
		for _, n := range []int{b.Total, b.Done, b.Cached, b.Invalid} {
			w.Int(n)
		}
		w.Text(string(b.Priority))
		w.Time(b.Created)
		w.Text(b.Error)
		w.Text(string(b.Waiting))
		w.IntIf(b.CacheFailed > 0, b.CacheFailed)
		w.IntIf(b.CacheFull > 0, b.CacheFull)
		w.IntIf(b.Shared, int(b.Bytes))
		w.IntIf(b.Shared, int(b.BytesDone))
		w.IntIf(b.Mismatched > 0, b.Mismatched)
		w.IntIf(b.Uncompared > 0, b.Uncompared)
		w.End()
	}
	return w.Flush()
}

// completeBatch offers the ids of batches, if Redis answers.
func (a *app) completeBatch(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	var err error
	file, _ := cmd.Flags().GetString("config") // the root defines it
	if a.settings, err = config.Load(file, cmd.Flags()); err == nil && len(args) == 0 {
		_ = a.withClient(cmd.Context(), func(c *enqueue.Client) error {
			batches, err := c.Batches(cmd.Context())
			for _, b := range batches {
				ids = append(ids, b.Batch)
			}
			return err
		})
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
