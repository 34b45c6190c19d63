package main

import (
	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/enqueue"
)

func (a *app) resultsCommand() *cobra.Command {
	var opts enqueue.ResultsOptions
	cmd := &cobra.Command{
		Use:   "results BATCH",
		Short: "Print a batch's rows in input order",
		Example: `  snakeq results --wait maps
  snakeq results maps --format csv > maps.csv`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeBatch,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withClient(cmd.Context(), func(c *enqueue.Client) error {
				out := a.newPrinter()
				opts.OnStatus = out.noteStatus
				a.console.showProgress("solving", func() (int, int) { return int(out.printed.Load()), int(out.total.Load()) })
				return out.finish(c.Results(cmd.Context(), args[0], opts, out.print), 0)
			})
		},
	}
	cmd.Flags().BoolVar(&opts.Wait, "wait", false, "stream rows until the batch ends")
	return withKeys(cmd, formatKeys)
}
