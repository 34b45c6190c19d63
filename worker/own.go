package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// serveBatch does the tasks of Options.Batch until ctx ends. asynq cannot hand out
// those of one batch, so they come from the ledger. Other workers take theirs from the queue.
func (w *worker) serveBatch(ctx, working context.Context) {
	working, giveUp := context.WithCancel(working)
	defer giveUp()
	var running sync.WaitGroup
	var busySlots atomic.Int64
	freeSlot := func() {
		busySlots.Add(-1)
		w.pool.Wake()
	}
	lendSlot := func() (takeBack func()) {
		freeSlot()
		return func() { busySlots.Add(1) }
	}
	for ctx.Err() == nil {
		ring, pause := w.pool.NextRing(), w.conn.Timings.Beat/4
		taken, err := w.takeOwn(ctx, w.fileSlots-int(busySlots.Load()))
		for _, d := range taken {
			d.LendSlot = lendSlot
			busySlots.Add(1)
			running.Go(func() {
				defer freeSlot()
				_ = w.claiming(w.doShard)(working, d) // it is logged, and the sweeper releases the task
			})
		}
		if err != nil && ctx.Err() == nil && !ledger.IsOver(err) && !w.conn.Observe(err) {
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

// takeOwn may return tasks with an error.
func (w *worker) takeOwn(ctx context.Context, most int) (taken []queue.Delivery, _ error) {
	if most <= 0 {
		return nil, nil
	}
	b, err := w.ledger.Batch(ctx, w.opts.Batch)
	if err != nil || b.Kind != task.KindShared || !b.Runnable() || b.Halted {
		return nil, err
	}
	parcels, err := w.fleet.Take(ctx, b, most)
	for _, t := range parcels {
		taken = append(taken, queue.Delivery{ID: b.TaskID(t.Task), Payload: t.Payload})
	}
	return taken, err
}
