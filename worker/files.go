package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/internal/timing"
)

// These end a try at a task that names files, and are no failures.
var (
	errClosed   = errors.New("the task is no longer wanted")
	errStopping = errors.New("the worker is stopping")
)

// A fileTask is what a shard and a written task have in common: they name files, and may take any time.
type fileTask struct {
	*worker
	*task.Shard
	ref   ledger.Ref
	chunk ledger.OpenChunk
}

func (w *worker) newFileTask(id string, s *task.Shard) fileTask {
	return fileTask{w, s, ledger.Ref{Name: s.Batch, Generation: s.Generation}, ledger.OpenChunk{Number: s.Number, Attempt: ledger.AttemptOf(id)}}
}

// conclude does what the end of a try calls for, and returns the task's error. asynq tries a
// task again after one, so an error that is final fails the chunk in place of being returned.
func (t *fileTask) conclude(ctx context.Context, err error, isFinal bool) error {
	switch {
	case err == nil:
		t.conn.Log.Debug("chunk committed", "batch", t.Batch, "chunk", t.Number)
		return nil
	case errors.Is(err, errClosed) || errors.Is(err, ledger.ErrUnknown):
		return nil
	case errors.Is(err, errStopping):
		return t.retry(ctx, func() error { return t.ledger.HandBack(ctx, t.ref, t.chunk) })
	case errors.Is(err, gridfile.ErrRead):
		if differs := t.checkDataRoot(ctx); differs != nil {
			err, isFinal = differs, true
		}
	}
	err = fmt.Errorf("on %s: %w", t.host, err)
	if isFinal && ctx.Err() == nil {
		if failed, _ := t.ledger.Fail(ctx, t.ref, t.chunk, err); failed {
			t.conn.Log.Error("a chunk has failed", "batch", t.Batch, "chunk", t.Number, "cause", err)
			return nil
		}
	}
	return err
}

// retry changes the task's batch, unless that is gone.
func (t *fileTask) retry(ctx context.Context, change func() error) error {
	if err := t.conn.Retry(ctx, change); !errors.Is(err, ledger.ErrUnknown) {
		return err
	}
	return nil
}

const (
	// A file that moves nothing is reported after slowBeats, and given up after stuckBeats.
	slowBeats, stuckBeats = 15, 600
	// stopBeats is how long a task may go on once its worker is stopping.
	stopBeats = 2
)

// watched runs work without a timeout, which a task that makes progress must not have. activity must grow while it does.
func (t *fileTask) watched(ctx context.Context, activity func() int64, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(t.watch(working, activity)) }()
	err := work(working)
	if err != nil && working.Err() != nil {
		return context.Cause(working)
	}
	return err
}

// watch returns why the work is to end.
func (t *fileTask) watch(ctx context.Context, activity func() int64) error {
	beat := t.conn.Timings.Beat
	var last int64
	var idleBeats, stoppingBeats int
	for timing.Sleep(ctx, beat) == nil {
		if t.isStopping() {
			stoppingBeats++
		}
		idleBeats++
		if now := activity(); now != last {
			last, idleBeats = now, 0
		}
		switch silence := time.Duration(idleBeats) * beat; {
		case stoppingBeats >= stopBeats:
			return errStopping
		case idleBeats == slowBeats:
			t.conn.Log.Warn("waiting for a file that delivers nothing", "batch", t.Batch, "files", t.Describe(), "for", silence)
		case idleBeats >= stuckBeats:
			return fmt.Errorf("%s delivered nothing for %v", t.Describe(), silence)
		}
	}
	return ctx.Err()
}
