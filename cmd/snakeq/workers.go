package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/store"
)

func (a *app) workersCommand() *cobra.Command {
	return withKeys(&cobra.Command{
		Use:     "workers",
		Short:   "Print one row for each live worker",
		Example: "  snakeq workers",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withStore(cmd.Context(), func(st *store.Store) error {
				workers, err := st.Workers(cmd.Context())
				if err != nil {
					return err
				} else if len(workers) == 0 {
					a.console.say("no worker is alive")
				}
				out := report.New(a.console, a.format(), "worker", "host", "pid", "concurrency", "active", "grids", "started")
				for _, w := range workers {
					out.Text(w.ID)
					out.Text(w.Host)
					for _, n := range []int{w.PID, w.Concurrency, len(w.Tasks), w.Grids} {
						out.Int(n)
					}
					out.Text(w.Started.UTC().Format(time.RFC3339))
					out.End()
				}
				return out.Flush()
			})
		},
	}, formatKeys)
}
