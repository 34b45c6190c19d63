package main

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/embedded"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/timing"
	"github.com/snakeq/snakeq/worker"
)

const (
	// maxUnprinted bounds the rows that the embedded store holds for a slow reader of stdout.
	maxUnprinted = 32_000
	// nearBacklog is small because run waits for its rows anyway, and a store that
	// keeps reusing the same memory is faster. A slow link needs more in flight.
	nearBacklog = 8 << 20
)

func (a *app) runCommand() *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Do the whole job in one process: enqueue, a worker, results",
		Long: `Run does the whole job in one process. It uses an embedded store, which keeps
nothing, unless a Redis is configured; then that Redis's cache and workers take part.`,
		Example: `  snakeq run examples
  snakeq run --paths --format csv grids.jsonl > answers.csv
  snakeq gen --count 1000 | snakeq run - --dashboard`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error { return a.run(cmd.Context(), paths, serve) },
	}
	cmd.Flags().BoolVar(&serve, "dashboard", false, "also serve the dashboard, until Ctrl-C")
	return withKeys(cmd, formatKeys, inputKeys, batchKeys, solveKeys, serveKeys)
}

func (a *app) run(ctx context.Context, paths []string, serve bool) error {
	a.grace.Store(int64(5 * time.Second))
	input, err := a.open(paths)
	if err != nil {
		return err
	}
	s := a.settings
	private, near := s.Redis.URL == "", true
	if private {
		redis, stop, err := embedded.Start()
		if err != nil {
			return err
		}
		defer stop()
		s.Redis, s.CacheTTL = redis, 0
	} else if err := a.withConn(ctx, func(conn *redisconn.Conn) error {
		near = !conn.IsFar(ctx)
		return nil
	}); err != nil {
		return err
	}
	if near {
		s.Backlog = min(s.Backlog, nearBacklog)
	}
	job := func() error {
		return a.withClient(ctx, func(c *enqueue.Client) error { return a.runJob(ctx, c, input, private && !serve) })
	}
	if !serve {
		return job()
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	wait, err := a.startDashboard(serving)
	if err != nil {
		return err
	}
	if err = job(); err != nil && !errors.Is(err, errFaulty) {
		return err
	}
	a.console.say("the dashboard stays up until Ctrl-C")
	return errors.Join(wait(), err)
}

func (a *app) runJob(ctx context.Context, c *enqueue.Client, input *gridfile.Reader, discard bool) error {
	batch, err := c.Open(ctx, a.batchOptions(""))
	if err != nil {
		return err
	}
	out := a.newPrinter()
	var read atomic.Int64
	a.console.showProgress("solving", func() (int, int) { return int(out.printed.Load()), estimate(read.Load(), input.Progress()) })

	group, working := errgroup.WithContext(ctx)
	solving, solved := context.WithCancel(working)
	defer solved()
	group.Go(func() error {
		opts := a.workerOptions()
		opts.Logger = slog.New(warnings{a.console})
		// Other workers may finish the job while this one is starting.
		return unlessStopped(solving, worker.Run(solving, opts))
	})
	group.Go(func() error {
		return batch.Submit(working, watch(input.All(), func(*gridfile.Record) {
			for n := read.Add(1); discard && n-out.printed.Load() > maxUnprinted; {
				if timing.Sleep(working, time.Millisecond) != nil {
					return
				}
			}
		}))
	})
	group.Go(func() error {
		defer solved()
		return c.Results(working, batch.ID(), enqueue.ResultsOptions{Wait: true, Discard: discard, OnStatus: out.noteStatus}, out.print)
	})
	if err = group.Wait(); err != nil && !errors.Is(err, enqueue.ErrIncomplete) && !errors.Is(err, enqueue.ErrFull) {
		// Nobody waits for the rest, so its tasks should not stay in a shared Redis.
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = c.Cancel(leaving, batch.ID()) // err is the one to report
	}
	return out.finish(err, input.Skipped())
}

// watch shows each record to see before passing it on.
func watch(records iter.Seq[gridfile.Record], see func(*gridfile.Record)) iter.Seq[gridfile.Record] {
	return func(yield func(gridfile.Record) bool) {
		var rec gridfile.Record
		for rec = range records {
			see(&rec)
			if !yield(rec) {
				return
			}
		}
	}
}
