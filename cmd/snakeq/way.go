package main

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/worker"
)

// chooseWay decides whether the workers read the input. The settings complete opts.
func (a *app) chooseWay(ctx context.Context, c *enqueue.Client, in *inputFiles, opts enqueue.WayOptions) (err error) {
	s := a.settings
	if s.ByValue {
		return nil
	}
	opts.MustShare, opts.DataRoot, opts.Split, opts.Priority = s.Shared, s.DataRoot, s.Split, enqueue.Priority(s.Priority)
	in.way, err = c.ChooseWay(ctx, public(in.Reader), opts)
	return err
}

// A stream is large from largeStream grids.
const largeStream = 100_000

// wayLines end the summary of a batch.
func (in *inputFiles) wayLines() []string {
	switch {
	case in.way.IsAttended:
		return []string{"shared: the workers and this command have read the files"}
	case in.way.Shared != nil:
		return []string{"shared: the workers read the files"}
	case in.way.Hint == "" || in.hasStream() && in.read.Load() < largeStream:
		return []string{"by value: the grids went through Redis"}
	}
	return []string{"by value: the grids went through Redis, so more workers hardly help", "hint: " + in.way.Hint}
}

// withWorker calls job while a worker runs in this process. Only the warnings of that are shown.
func (a *app) withWorker(ctx context.Context, opts worker.Options, job func(context.Context) error) error {
	opts.Logger = slog.New(warnings{a.console})
	group, working := errgroup.WithContext(ctx)
	needed, release := context.WithCancel(working)
	defer release()
	// The job may end while the worker is starting.
	group.Go(func() error { return unlessStopped(needed, worker.Run(needed, opts)) })
	group.Go(func() error {
		defer release()
		return job(working)
	})
	return group.Wait()
}

// withOwnWorker is withWorker for a shared batch, whose own worker takes no other task.
func (a *app) withOwnWorker(ctx context.Context, c *enqueue.Client, way enqueue.Way, batch string, job func(context.Context) error) error {
	opts := a.workerOptions()
	opts.Batch, opts.DataRoot = batch, way.DataRoot
	if opts.CacheTTL == 0 {
		opts.CacheTTL = way.CacheTTL
	}
	return a.withWorker(ctx, opts, func(ctx context.Context) error {
		awaitWorker(ctx, c, batch) // the size of the shards depends on the workers
		return job(ctx)
	})
}

// awaitWorker waits a moment for a worker of that batch to be listed, or of any batch if the name is empty.
func awaitWorker(ctx context.Context, c *enqueue.Client, batch string) {
	for start := time.Now(); time.Since(start) < time.Second && timing.Sleep(ctx, time.Millisecond) == nil; {
		workers, _ := c.Workers(ctx) // the next request meets any error
		if slices.ContainsFunc(workers, func(w enqueue.Worker) bool { return w.Batch == batch }) {
			return
		}
	}
}
