package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
)

// These end a try at a task that names files, and are no failures.
var (
	errClosed   = errors.New("the task is no longer wanted")
	errStopping = errors.New("the worker is stopping")
	errNoRoom   = errors.New("the task is to wait in the ledger until there is room")
)

// A fileTask is what a shard and a written task have in common: they name files, and may take any time.
type fileTask struct {
	*worker
	*task.Shard
	*claim
	stored ledger.Progress // as last read
}

func (w *worker) newFileTask(c *claim, s *task.Shard) fileTask {
	c.setFiles(s)
	s.Confine(*w.root)
	return fileTask{worker: w, Shard: s, claim: c}
}

// isOwn reports whether the task has come from the ledger to its batch's own worker, and not through a queue.
func (t *fileTask) isOwn() bool { return t.opts.Batch != "" }

// mayDecline reports whether the batch has an own worker that can do the task if this one cannot.
func (t *fileTask) mayDecline() bool { return t.Attended && !t.isOwn() }

// begin returns errClosed for a task that has been released or taken since it was sent.
func (t *fileTask) begin(ctx context.Context) error {
	if err := t.readProgress(ctx); err != nil {
		return err
	}
	isForOwnWorker := t.stored.State == ledger.TaskTaken || t.stored.State == ledger.TaskDeclined
	if t.stored.Attempt > t.task.Attempt || isForOwnWorker && !t.isOwn() {
		return errClosed
	}
	return nil
}

func (t *fileTask) readProgress(ctx context.Context) (err error) {
	defer t.meter.Enter(meter.WaitingForRedis)()
	t.stored, err = redisconn.Fetch(ctx, t.conn, func() (ledger.Progress, error) { return t.ledger.Progress(ctx, t.ref, t.Number) })
	if err == nil && !t.stored.IsOpen() {
		return errClosed
	}
	return err
}

// conclude does what the end of a try calls for, and returns the task's error. Unless that is final, asynq tries the task again.
func (t *fileTask) conclude(ctx context.Context, err error, isFinal bool) error {
	// A task that waits for its next try keeps its place in the window, so another is sent for its slot.
	// Else a batch whose files are all missing would go through their tries a few at a time.
	extraTasks := 0
	defer func() { t.sendNext(ctx, extraTasks) }()
	switch {
	case err == nil || errors.Is(err, errClosed) || ledger.IsOver(err):
		return nil
	case errors.Is(err, errStopping):
		return t.giveBack(ctx, ledger.Stopping)
	case errors.Is(err, errNoRoom):
		return t.giveBack(ctx, ledger.NoRoom)
	case t.mayDecline() && ctx.Err() == nil:
		return t.decline(ctx, err)
	case errors.Is(err, input.ErrRead) && !t.isOwn():
		if differs := t.checkDataRoot(ctx); differs != nil {
			err, isFinal = differs, true
		}
	}
	err = fmt.Errorf("on %s: %w", t.host, err)
	if isFinal && ctx.Err() == nil {
		switch failed, _ := t.ledger.Fail(ctx, t.ref, t.task, err); {
		case failed && t.isOwn():
			return nil // its command reports the failure
		case failed:
			return queue.Final(err)
		}
	}
	if t.Retries == 0 {
		extraTasks = 1
	}
	return err
}

func (t *fileTask) giveBack(ctx context.Context, reason ledger.Reason) error {
	return t.change(ctx, func() error {
		_, err := t.ledger.Release(ctx, t.ref, t.task, reason)
		return err
	})
}

func (t *fileTask) decline(ctx context.Context, cause error) error {
	t.conn.Log.Warn("leaving a task to the command that has submitted it", "batch", t.Batch, "error", cause)
	defer t.fleet.Queue.Ring(ctx)
	return t.change(ctx, func() error { return t.ledger.Decline(ctx, t.ref, t.task, fmt.Errorf("on %s: %w", t.host, cause)) })
}

// sendNext fills the batch's window. That is done before this task frees its slot, which would
// else go to a batch of lower priority. After an error here, the sweeper sees to it.
func (t *fileTask) sendNext(ctx context.Context, atLeast int) {
	if t.isOwn() {
		return // it had no place in the window
	}
	ctx, cancel := context.WithTimeout(ctx, t.conn.Timings.Grace)
	defer cancel()
	defer t.pool.Wake()
	b, err := t.ledger.Reread(ctx, t.ref)
	if err != nil || b.Waiting == 0 {
		return
	}
	// This worker takes one task, unless it is stopping. Any other is for the idle ones.
	if sent, _ := t.fleet.Dispatch(ctx, b, atLeast); sent > 1 || t.isStopping() {
		t.fleet.Queue.Ring(ctx)
	}
}

// change changes the task's batch, unless that is gone or cancelled.
func (t *fileTask) change(ctx context.Context, change func() error) error {
	if err := t.conn.Retry(ctx, change); !ledger.IsOver(err) {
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
	if t.isOwn() { // its batch is over, or its command has been stopped
		defer context.AfterFunc(t.running, func() { stop(errStopping) })()
	}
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
