package worker

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/outdir"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// A writtenTask is one task of a written batch.
type writtenTask struct {
	fileTask
	written *task.Written
}

// doWritten labels a task's files into their output folder, and then commits their counts.
func (w *worker) doWritten(ctx context.Context, c *claim) error {
	written, err := task.DecodeWritten(c.Payload)
	if err != nil {
		return err
	}
	t := &writtenTask{fileTask: w.newFileTask(c, &written.Shard), written: &written}
	start := time.Now()
	if err := t.begin(ctx); err != nil {
		return t.conclude(ctx, err, false)
	}
	receipts, err := t.write(ctx)
	if err == nil {
		return t.conclude(ctx, t.commitCounts(ctx, receipts, start), false)
	}
	if errors.Is(err, syscall.EROFS) {
		err = t.explainReadOnly(ctx, err)
	}
	mayDoBetter := errors.Is(err, input.ErrRead) && !errors.Is(err, storage.ErrChanged) || errors.Is(err, storage.ErrTransient)
	if !outdir.ConcernsOneFile(err) {
		err = fault.Mark(err, ledger.ErrMeetsEveryTask)
	}
	return t.conclude(ctx, err, !mayDoBetter)
}

func (t *writtenTask) write(ctx context.Context) (receipts []*outdir.Receipt, _ error) {
	folder, err := outdir.Open(ctx, *t.outputRoot, t.written.Dir, t.written.DirID)
	if errors.Is(err, outdir.ErrOtherFolder) {
		return nil, t.explainOtherFolder(ctx, err)
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	writer := &outdir.Writer{Folder: folder, Engine: t.engine, Cache: t.cacheUnless(t.NoCache), Log: t.conn.Log, Meter: t.meter}
	wanted, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(t.awaitClosing(wanted)) }()
	err = t.watched(wanted, func(ctx context.Context) (err error) {
		receipts, err = writer.Write(ctx, t.written)
		return err
	})
	return receipts, err
}

// awaitClosing returns once the batch is cancelled or gone, or another attempt has closed the task.
// Files need no Redis, so an outage stops nothing.
func (t *writtenTask) awaitClosing(ctx context.Context) error {
	for timing.Sleep(ctx, t.conn.Timings.Beat) == nil {
		if now, err := t.ledger.Progress(ctx, t.ref, t.Number); err == nil && !now.IsOpen() {
			return errClosed
		}
	}
	return ctx.Err()
}

func (t *writtenTask) commitCounts(ctx context.Context, receipts []*outdir.Receipt, began time.Time) error {
	defer t.meter.Enter(meter.WaitingForRedis)()
	counts := &record.Counts{Files: len(t.Files), Bytes: t.Bytes()}
	for _, r := range receipts {
		counts.Add(r.Counts)
	}
	// The notes go first, so that a batch that is done has them all.
	if err := t.conn.Retry(ctx, func() error { return t.ledger.Note(ctx, t.ref, counts.Notes) }); err != nil {
		return err
	}
	_, err := t.commit(ctx, t.ref, began, ledger.Commit{
		Task: t.Number, Digest: t.Digest, Counts: counts, BytesRead: counts.Bytes, Closing: new(task.Closing), Force: true,
	})
	return err
}
