package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
)

// serveBatch does the shards of Options.Batch until ctx ends. asynq cannot hand out the tasks of one
// batch, so this takes them out of their queues, from which other workers may take them too.
func (w *worker) serveBatch(ctx, working context.Context) {
	working, giveUp := context.WithCancel(working)
	defer giveUp()
	var running sync.WaitGroup
	slots := semaphore.NewWeighted(int64(w.shardSlots))
	for ctx.Err() == nil {
		ring := w.pool.NextRing()
		err := w.conn.Retry(ctx, func() error { return w.takeShards(ctx, working, ring, slots, &running) })
		pause := w.conn.Timings.Beat / 4
		if err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrUnknown) {
			w.conn.Log.Warn("cannot take the batch's tasks", "batch", w.opts.Batch, "error", err)
			pause = w.conn.Timings.Silence
		}
		select {
		case <-ring:
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(queue.ShutdownTimeout, giveUp).Stop()
	running.Wait()
}

// deleteSpareTasks empties the queues of Options.Batch once that is done, since no other worker may ever come for its tasks.
// This worker's sweeper must have stopped, or it could send one more.
func (w *worker) deleteSpareTasks(ctx context.Context) {
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if b, err := w.ledger.Batch(leaving, w.opts.Batch); err == nil && b.State == ledger.Done {
		_ = w.ledger.DeleteSpareTasks(leaving, b) // if this fails, they are left to a worker that finds nothing to do
	}
}

// takeShards starts the shards that wait, in order, until a ring says that an earlier one may wait again.
func (w *worker) takeShards(ctx, working context.Context, ring <-chan struct{}, slots *semaphore.Weighted, running *sync.WaitGroup) error {
	b, err := w.ledger.Batch(ctx, w.opts.Batch)
	if err != nil || b.Format != ledger.Shared || !b.Runnable() {
		return err
	}
	waiting, err := w.ledger.WaitingChunks(ctx, b)
	if err == nil && !b.HasOwnWorker {
		err = w.ledger.NoteOwnWorker(ctx, b.Ref)
	}
	for ; err == nil && len(waiting) > 0; waiting = waiting[1:] {
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		id := b.Task(waiting[0]).ID
		var payload []byte
		// asynq no longer knows a task that is in hand here, so two senders that race can both send it.
		if payload, err = w.ledger.TakeTask(ctx, b, waiting[0]); payload == nil || w.claims.has(id) {
			slots.Release(1)
			continue
		}
		running.Go(func() {
			defer slots.Release(1)
			_ = w.claiming(w.doShard)(working, id, payload) // it is logged, and the sweeper sends a copy
		})
		select {
		case <-ring:
			return nil
		default:
		}
	}
	return err
}
