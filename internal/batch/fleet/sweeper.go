package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// maxStalls bounds the attempts at a task that kills its workers.
const maxStalls = 4

// A sweeper finds open tasks that nothing is going to commit, and fits each batch's window to the fleet.
// asynq alone would leave a dead worker's task for a minute or two, and a deleted one for ever.
type sweeper struct {
	*Fleet
	// suspects holds when each task was first seen in trouble, without a break since.
	suspects, previous map[suspect]time.Time
	lastSweep          time.Time
	named              map[ledger.Ref]bool // the batches that it has said it cannot sweep
}

type suspect struct {
	id    string
	state queue.State
}

func newSweeper(f *Fleet) *sweeper { return &sweeper{Fleet: f, named: map[ledger.Ref]bool{}} }

func (s *sweeper) run(ctx context.Context, beats <-chan struct{}) {
	trouble := complaint{log: s.conn.Log, message: "cannot sweep for stalled tasks"}
	for range beats {
		// The heartbeat reports an outage, and a full Redis.
		if err := s.sweep(ctx); ctx.Err() == nil && !redisconn.IsTransient(err) && !redisconn.IsFull(err) {
			trouble.report(err)
		}
	}
}

func (s *sweeper) sweep(ctx context.Context) error {
	s.previous, s.suspects = s.suspects, map[suspect]time.Time{}
	if time.Since(s.lastSweep) > s.conn.Timings.Grace {
		s.previous = nil // after a gap, the workers deserve time to make their claims again
	}
	defer func() { s.lastSweep = time.Now() }()

	batches, err := s.Gauge.Unfinished(ctx)
	if err != nil || len(batches) == 0 {
		return err
	}
	workers, err := s.Workers(ctx)
	if err != nil {
		return err
	}
	claimed := map[string]bool{}
	for _, w := range workers {
		for _, t := range w.InHand {
			claimed[t.ID] = true
		}
	}
	var first error // the other batches are still swept
	for _, b := range batches {
		first = cmp.Or(first, unlessOver(s.sweepBatch(ctx, b, workers, claimed)))
	}
	return first
}

func (s *sweeper) sweepBatch(ctx context.Context, b *ledger.Batch, workers []Worker, claimed map[string]bool) error {
	if b.Damage != "" && !s.named[b.Ref] {
		s.named[b.Ref] = true
		s.conn.Log.Warn("a batch cannot finish as it is", "batch", b.Name, "cause", b.Damage)
	}
	switch {
	case b.State == ledger.Unreadable:
		return nil
	case b.Abandoned():
		s.conn.Log.Info("removing an interrupted batch that was never resumed", "batch", b.Name)
		return s.Remove(ctx, b)
	case b.Open() == 0:
		return nil
	}
	if window := Window(workers, b.Kind, b.Name); window != b.Window {
		b.Window = window
		if err := s.Ledger.SetWindow(ctx, b.Ref, window); err != nil {
			return err
		}
	}
	hasReleased, err := s.checkTasks(ctx, b, claimed)
	if err != nil || !hasReleased && b.Waiting == 0 {
		return err
	}
	sent, err := s.Dispatch(ctx, b, 0)
	if sent > 0 {
		s.Queue.Ring(ctx)
	}
	return err
}

// checkTasks looks at the tasks that should be in a queue or with a worker, and reports whether some may wait again.
func (s *sweeper) checkTasks(ctx context.Context, b *ledger.Batch, claimed map[string]bool) (hasReleased bool, _ error) {
	open, err := s.Ledger.OpenTasks(ctx, b.Ref)
	if err != nil {
		return false, err
	}
	places := b.Window
	var unclaimed []ledger.Task
	for _, t := range open {
		switch {
		case t.State != ledger.TaskSent && t.State != ledger.TaskTaken:
		case !claimed[b.TaskID(t)]:
			unclaimed = append(unclaimed, t)
		case t.State == ledger.TaskSent:
			places--
		}
	}
	states, err := s.queueStates(ctx, b, unclaimed)
	for i := 0; err == nil && i < len(unclaimed); i++ {
		t, state := unclaimed[i], states[i]
		if t.State == ledger.TaskTaken {
			state = queue.Active // what a queue may have of it is out of date
		}
		switch {
		case state == queue.Pending:
			places--
			if places < 0 && !isNeeded(b, t) {
				_, err = s.Ledger.Release(ctx, b.Ref, t, ledger.Surplus)
			}
		case state == queue.Archived || state != queue.Retrying && s.hasLasted(suspect{b.TaskID(t), state}):
			hasReleased, err = true, s.recover(ctx, b, t, state)
		}
	}
	return hasReleased, err
}

// hasLasted reports whether a task has been in trouble for longer than a claim takes to be heard.
func (s *sweeper) hasLasted(task suspect) bool {
	since, known := s.previous[task]
	if !known {
		since = time.Now()
	}
	s.suspects[task] = since
	return time.Since(since) >= s.conn.Timings.Grace
}

func (s *sweeper) recover(ctx context.Context, b *ledger.Batch, t ledger.Task, state queue.State) error {
	switch {
	case state == queue.Missing:
		return s.fail(ctx, b, t, "it was deleted or lost")
	case state == queue.Archived:
		cause := "it was archived"
		if last := s.Queue.LastError(queued(b, t)); last != "" {
			cause += fmt.Sprintf(" after failing: %.600s", last)
		}
		return s.fail(ctx, b, t, cause)
	case t.Stalls >= maxStalls:
		return s.fail(ctx, b, t, fmt.Sprintf("%d workers in a row stopped while they held it", t.Stalls+1))
	}
	released, err := s.Ledger.Release(ctx, b.Ref, t, ledger.Stalled)
	if released {
		s.conn.Log.Warn("a task has stalled; sending it again", "batch", b.Name, "task", t.Number)
	}
	return err
}
