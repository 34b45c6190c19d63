package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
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

// nearBacklog is small because run waits for its rows anyway, and a store that
// keeps reusing the same memory is faster. A slow link needs more in flight.
const nearBacklog = 8 << 20

func (a *app) runCommand() *cobra.Command {
	var serve, drain bool
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Do the whole job in one process: enqueue, a worker, results",
		Long: `Run does the whole job in one process. It uses every core and keeps nothing,
unless a Redis is configured; then that Redis's cache and workers take part.`,
		Example: `  snakeq run examples
  snakeq run --paths --format csv grids.jsonl > answers.csv
  snakeq gen --count 1000 | snakeq run - --dashboard`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error { return a.run(cmd.Context(), paths, serve, drain) },
	}
	cmd.Flags().BoolVar(&serve, "dashboard", false, "also serve the dashboard, until Ctrl-C")
	cmd.Flags().BoolVar(&drain, "drain", false, drainUsage)
	return withKeys(cmd, formatKeys, inputKeys, batchKeys, solveKeys, serveKeys)
}

func (a *app) run(ctx context.Context, paths []string, serve, drain bool) error {
	a.grace.Store(int64(5 * time.Second))
	in, err := a.openInput(ctx, paths)
	if err != nil {
		return err
	}
	s := a.settings
	if s.Redis.URL == "" && !serve {
		return a.runAlone(ctx, in)
	}
	if s.Redis.URL == "" {
		redis, stop, err := embedded.Start()
		if err != nil {
			return err
		}
		defer stop()
		s.Redis, s.CacheTTL = redis, 0
	}
	err = a.withConn(ctx, func(conn *redisconn.Conn) error {
		if !conn.IsFar(ctx) {
			s.Backlog = min(s.Backlog, nearBacklog)
		}
		return nil
	})
	if err != nil {
		return err
	}
	job := func() error {
		return a.withClient(ctx, func(c *enqueue.Client) error { return a.runBatch(ctx, c, in, drain) })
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

// runAlone needs no store, since nobody else is going to look at the job.
func (a *app) runAlone(ctx context.Context, in *input) error {
	s, out := a.settings, a.newPrinter()
	a.console.showProgress("solving", out.progress)
	opts := enqueue.SolveOptions{Paths: s.Paths, NoCache: s.NoCache, Split: s.Split, OnStatus: out.noteStatus}
	err := enqueue.Solve(ctx, in.Reader, opts, out.print)
	return out.finish(err)
}

func (a *app) runBatch(ctx context.Context, c *enqueue.Client, in *input, drain bool) error {
	out := a.newPrinter()
	workerOpts := a.workerOptions()
	workerOpts.Logger = slog.New(warnings{a.console})
	if in.shared != nil {
		workerOpts.DataRoot = cmp.Or(a.settings.DataRoot, ".")
		a.console.showProgress("solving", out.progress)
	} else {
		a.console.showProgress("solving", func() (int, int) { return int(out.printed.Load()), in.estimate() })
	}

	group, working := errgroup.WithContext(ctx)
	solving, solved := context.WithCancel(working)
	defer solved()
	// Other workers may finish the job while this one is starting.
	group.Go(func() error { return unlessStopped(solving, worker.Run(solving, workerOpts)) })
	if in.shared != nil {
		awaitWorker(working, c) // the size of the shards depends on the workers
	}
	batchOpts := a.batchOptions("", in)
	batchOpts.Eager = in.hasStream()
	batch, err := c.Open(working, batchOpts)
	if err != nil {
		solved()
		return cmp.Or(group.Wait(), err)
	}
	group.Go(func() error { return in.submit(working, batch, func(*gridfile.Record) {}) })
	group.Go(func() error {
		defer solved()
		return c.Results(working, batch.ID(), enqueue.ResultsOptions{Wait: true, Discard: drain, OnStatus: out.noteStatus}, out.print)
	})
	err = group.Wait()
	canBeResumed := errors.Is(err, enqueue.ErrIncomplete) || errors.Is(err, enqueue.ErrFull) || errors.Is(err, gridfile.ErrRead)
	if err != nil && !canBeResumed {
		// Nobody waits for the rest, so its tasks should not stay in a shared Redis.
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = c.Cancel(leaving, batch.ID()) // err is the one to report
	}
	if in.shared != nil {
		err = out.finish(err)
	} else {
		err = out.finish(err, in.Reader)
	}
	if err == nil || errors.Is(err, errFaulty) {
		a.suggestSharing(ctx, c, in)
	}
	return err
}

// awaitWorker waits a moment for a worker that takes shared work to be listed.
func awaitWorker(ctx context.Context, c *enqueue.Client) {
	for start := time.Now(); time.Since(start) < time.Second && timing.Sleep(ctx, time.Millisecond) == nil; {
		workers, _ := c.Workers(ctx) // opening the batch meets any error
		if slices.ContainsFunc(workers, func(w enqueue.Worker) bool { return w.HasDataRoot }) {
			return
		}
	}
}
