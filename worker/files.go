package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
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
	*claim
	ref   ledger.Ref
	chunk ledger.OpenChunk
}

func (w *worker) newFileTask(c *claim, s *task.Shard) fileTask {
	c.setFiles(s.Describe(), s.Bytes())
	s.Confine(*w.root)
	return fileTask{
		worker: w, Shard: s, claim: c,
		ref: ledger.Ref{Name: s.Batch, Generation: s.Generation}, chunk: ledger.OpenChunk{Number: s.Number, Attempt: c.attempt},
	}
}

// conclude does what the end of a try calls for, and returns the task's error. asynq tries a
// task again after one, so an error that is final fails the chunk in place of being returned.
func (t *fileTask) conclude(ctx context.Context, err error, isFinal bool) (outcome error) {
	defer func() { t.passTurn(ctx, outcome != nil) }()
	switch {
	case err == nil:
		t.conn.Log.Debug("chunk committed", "batch", t.Batch, "chunk", t.Number)
		return nil
	case errors.Is(err, errClosed) || errors.Is(err, ledger.ErrUnknown):
		return nil
	case errors.Is(err, errStopping):
		return t.retry(ctx, func() error { return t.ledger.HandBack(ctx, t.ref, t.chunk) })
	case errors.Is(err, input.ErrRead):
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

// passTurn sends the batch's next task. That is done before this one frees its slot, which
// would else go to a batch of lower priority. After an error here, the sweeper sends it.
func (t *fileTask) passTurn(ctx context.Context, willBeRetried bool) {
	ctx, cancel := context.WithTimeout(ctx, t.conn.Timings.Grace)
	defer cancel()
	defer t.pool.Wake()
	if willBeRetried {
		_ = t.ledger.SendInPlaceOf(ctx, t.ref, t.Number)
	} else {
		_ = t.ledger.SendDue(ctx, t.ref)
	}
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
	// A task that mostly waits says so after sayBeats, and then every sayAgainBeats.
	sayBeats, sayAgainBeats = 5, 60
	// stopBeats is how long a task may go on once its worker is stopping.
	stopBeats = 2
)

// watched runs work without a timeout, which a task that makes progress must not have.
func (t *fileTask) watched(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(t.watch(working)) }()
	err := work(working)
	if err != nil && working.Err() != nil {
		return context.Cause(working)
	}
	return err
}

// watch says why the work is slow, and returns why it is to end.
func (t *fileTask) watch(ctx context.Context) error {
	beat := t.conn.Timings.Beat
	var silentBeats, stoppingBeats int
	for beats := 1; timing.Sleep(ctx, beat) == nil; beats++ {
		if t.isStopping() {
			stoppingBeats++
		}
		// Beats are counted, and not time, since this process may have been frozen.
		silentBeats++
		if t.meter.Silence() < beat {
			silentBeats = 0
		}
		switch silence := time.Duration(silentBeats) * beat; {
		case stoppingBeats >= stopBeats:
			return errStopping
		case silentBeats == slowBeats:
			t.conn.Log.Warn("waiting for a file that delivers nothing", "batch", t.Batch, "files", t.Describe(), "for", silence)
		case silentBeats >= stuckBeats:
			return fmt.Errorf("%s delivered nothing for %v", t.Describe(), silence)
		case beats%sayAgainBeats == sayBeats:
			t.sayPace(time.Duration(beats) * beat)
		}
	}
	return ctx.Err()
}

// sayPace logs what has kept the task waiting for most of its time, if anything.
func (t *fileTask) sayPace(took time.Duration) {
	work, _ := t.meter.Now()
	if phase := work.Bottleneck(); phase != meter.Solving {
		t.conn.Log.Info(phase.String()+" sets the pace of a task", "batch", t.Batch, "files", t.Describe(),
			"bytes", t.Bytes(), "bytes_read", int64(work.Bytes), "bytes_per_second", int64(work.Bytes/took.Seconds()))
	}
}
