package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/worker"
)

// A job is what run, label and check share: from files to rows, in this process or through a Redis.
type job struct {
	writing
	testSet testSet // check has none of its flags
	// needsRecords gives the printer each row's record, and keptFields says which fields those have.
	needsRecords bool
	keptFields   string
}

func (a *app) openJob(ctx context.Context, j *job, paths []string) (*inputFiles, error) {
	a.grace.Store(int64(5 * time.Second))
	s := a.settings
	s.Paths = s.Paths || slices.Contains(j.fields, "path")
	if j.needsRecords && s.Shared {
		a.log.Warn("the setting shared is ignored, since this command needs every grid itself")
		s.Shared = false
	}
	s.Input.KeepFields = j.keptFields
	j.drain = j.drain && s.Redis.URL != ""
	in, err := a.openInput(ctx, paths)
	if err != nil {
		return nil, err
	}
	j.NotIn, err = a.readOthers(ctx, &j.testSet)
	in.others = j.testSet.otherFiles
	return in, err
}

// nearBacklog is small because a job waits for its rows anyway, and a store that
// keeps reusing the same memory is faster. A slow link needs more in flight.
const nearBacklog = 8 << 20

func (a *app) solve(ctx context.Context, j *job, in *inputFiles, out *printer) error {
	j.testSet.applyTo(out)
	s := a.settings
	if s.Redis.URL == "" {
		return a.solveAlone(ctx, j, in, out)
	}
	err := a.withConn(ctx, func(conn *redisconn.Conn) error {
		if !conn.IsFar(ctx) {
			s.Backlog = min(s.Backlog, nearBacklog)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.withClient(ctx, func(c *enqueue.Client) error { return a.solveAsBatch(ctx, c, j, in, out) })
}

// solveAlone needs no store, since nobody else is going to look at the job.
func (a *app) solveAlone(ctx context.Context, j *job, in *inputFiles, out *printer) error {
	s := a.settings
	a.console.showProgress("solving", out.progress)
	opts := enqueue.SolveOptions{Paths: s.Paths, NoCache: s.NoCache, Split: s.Split, OnStatus: out.noteStatus}
	var inputs []gridfile.Record
	if j.needsRecords {
		opts.OnRecords = func(records []gridfile.Record) { inputs = records }
	}
	emit := func(rows []enqueue.Row) error { return out.printRecords(rows, inputs) }
	return out.finish(enqueue.Solve(ctx, public(in.Reader), opts, emit))
}

func (a *app) solveAsBatch(ctx context.Context, c *enqueue.Client, j *job, in *inputFiles, out *printer) error {
	batchOpts := a.settings.BatchOptions()
	batchOpts.ID, batchOpts.Shared, batchOpts.Eager = ledger.NewName(), in.shared, in.hasStream()
	workerOpts := a.workerOptions()
	workerOpts.Logger = slog.New(warnings{a.console})
	if in.shared != nil {
		workerOpts.DataRoot, workerOpts.Batch = cmp.Or(a.settings.DataRoot, "."), batchOpts.ID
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
		awaitWorker(working, c, batchOpts.ID) // the size of the shards depends on the workers
	}
	batch, err := c.Open(working, batchOpts)
	if err != nil {
		solved()
		return cmp.Or(group.Wait(), err)
	}
	opts := out.resultsOptions(true)
	if !j.needsRecords {
		group.Go(func() error { return in.submit(working, batch, nil) })
	}
	group.Go(func() error {
		defer solved()
		if j.needsRecords {
			return batch.Solve(working, in.records(nil), opts, out.printRecords)
		}
		return c.Results(working, batch.ID(), opts, out.print)
	})
	err = group.Wait()
	canBeResumed := errors.Is(err, enqueue.ErrIncomplete) || errors.Is(err, enqueue.ErrFull) || errors.Is(err, gridfile.ErrRead)
	if j.needsRecords {
		a.removeUnnamed(ctx, c, batch.ID())
		err = withoutAdviceOnBatch(err)
	} else if err != nil && !canBeResumed {
		abandon(ctx, c, batch.ID())
	}
	if in.shared != nil {
		err = out.finish(err)
	} else {
		err = out.finish(err, in.Reader)
	}
	if !j.needsRecords && (err == nil || errors.Is(err, errFaulty)) {
		a.suggestSharing(ctx, c, in)
	}
	return err
}

// abandon cancels a batch that nobody waits for any more, so that its tasks do not stay in a shared Redis.
func abandon(ctx context.Context, c *enqueue.Client, batch string) {
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = c.Cancel(leaving, batch) // the job has an error of its own to report
}

// removeUnnamed removes a batch of label or check, which is of no use without its command.
func (a *app) removeUnnamed(ctx context.Context, c *enqueue.Client, batch string) {
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
	defer cancel()
	if err := c.Remove(leaving, batch); err != nil && !errors.Is(err, enqueue.ErrUnknown) {
		a.log.Warn(`the job's batch may still be in Redis; "snakeq rm ` + batch + `" removes it`)
	}
}

// withoutAdviceOnBatch is for the error of a batch that has been removed, and so can be neither retried nor resumed.
func withoutAdviceOnBatch(err error) error {
	if !errors.Is(err, enqueue.ErrNeedsRetry) && !errors.Is(err, enqueue.ErrNeedsResume) {
		return err
	}
	return fault.Advise(fault.Mark(errors.New(err.Error()), enqueue.ErrIncomplete), "once the cause is gone, run the command again")
}

// awaitWorker waits a moment for a batch's own worker to be listed.
func awaitWorker(ctx context.Context, c *enqueue.Client, batch string) {
	for start := time.Now(); time.Since(start) < time.Second && timing.Sleep(ctx, time.Millisecond) == nil; {
		workers, _ := c.Workers(ctx) // opening the batch meets any error
		if slices.ContainsFunc(workers, func(w enqueue.Worker) bool { return w.Batch == batch }) {
			return
		}
	}
}
