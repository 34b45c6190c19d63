package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// An ownWorker does the tasks of Options.Batch. asynq cannot hand out those of one
// batch, so they come from the ledger. Other workers take theirs from the queue.
type ownWorker struct {
	*worker
	tasks     sync.WaitGroup
	idleSince time.Time // since when a slot has found no task; zero unless it has
	declined  sync.Once

	mu        sync.Mutex
	inHand    map[int]bool
	busySlots int
	// These are of the tasks that it has ended.
	bytesRead float64
	took      time.Duration
}

// serveBatch works until ctx ends. The tasks' contexts come from working.
func (w *worker) serveBatch(ctx, working context.Context) {
	working, giveUp := context.WithCancel(working)
	defer giveUp()
	o := &ownWorker{worker: w, inHand: map[int]bool{}}
	for ctx.Err() == nil {
		ring, pause := w.pool.NextRing(), w.conn.Timings.Beat/4
		err := o.fillSlots(ctx, working)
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
	o.tasks.Wait()
}

func (o *ownWorker) fillSlots(ctx, working context.Context) error {
	want := o.wanted()
	if want.Most <= 0 {
		return nil
	}
	b, err := o.ledger.Batch(ctx, o.opts.Batch)
	if err != nil || b.Kind != task.KindShared || !b.Runnable() || b.Halted {
		return err
	}
	if len(b.Declined) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(b.Declined)))
		o.declined.Do(func() {
			o.conn.Log.Warn("this command reads the files that a worker cannot", "cause", b.Declined[first])
		})
	}
	if !b.Attended {
		want.OverdueBytes = 0
	}
	taken, err := o.fleet.Take(ctx, b, want)
	if len(taken) == want.Most {
		o.idleSince = time.Time{}
	} else if o.idleSince.IsZero() {
		o.idleSince = time.Now()
	}
	for _, t := range taken {
		o.start(working, b, t)
	}
	return err
}

func (o *ownWorker) wanted() fleet.Wanted {
	o.mu.Lock()
	defer o.mu.Unlock()
	want := fleet.Wanted{Most: o.fileSlots - o.busySlots, InHand: maps.Clone(o.inHand)}
	if idle := time.Since(o.idleSince); !o.idleSince.IsZero() && idle > o.conn.Timings.Beat && o.took > 0 {
		want.OverdueBytes = int64(o.bytesRead * idle.Seconds() / o.took.Seconds())
	}
	return want
}

func (o *ownWorker) start(ctx context.Context, b *ledger.Batch, t ledger.Parcel) {
	o.update(func() {
		o.inHand[t.Number] = true
		o.busySlots++
	})
	o.tasks.Go(func() {
		began := time.Now()
		delivery := queue.Delivery{ID: b.TaskID(t.Task), Payload: t.Payload, LendSlot: o.lendSlot}
		_ = o.claiming(o.doShard)(ctx, delivery) // it is logged, and the sweeper releases the task
		o.update(func() {
			delete(o.inHand, t.Number)
			o.busySlots--
			o.bytesRead, o.took = o.bytesRead+float64(t.InputBytes), o.took+time.Since(began)
		})
		o.pool.Wake()
	})
}

func (o *ownWorker) lendSlot() (takeBack func()) {
	o.update(func() { o.busySlots-- })
	o.pool.Wake()
	return func() { o.update(func() { o.busySlots++ }) }
}

func (o *ownWorker) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}
