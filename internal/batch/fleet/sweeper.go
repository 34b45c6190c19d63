package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// maxStalls bounds the copies of a chunk that kills its workers.
const maxStalls = 4

const lostData = "its data was deleted or damaged"

// A sweeper finds open chunks that nothing is going to commit. asynq alone would
// leave a dead worker's task for a minute or two, and a deleted one for ever.
type sweeper struct {
	*Fleet
	// suspects holds when each task was first seen in trouble, without a break since.
	suspects, previous map[suspect]time.Time
	lastSweep          time.Time
	reading            *room.Reading       // of this sweep, with the tasks that it has sent; nil until it is needed
	named              map[ledger.Ref]bool // the batches that it has said it cannot sweep
}

type suspect struct {
	id    string
	state queue.State
}

func newSweeper(f *Fleet) *sweeper { return &sweeper{Fleet: f, named: map[ledger.Ref]bool{}} }

func (s *sweeper) run(ctx context.Context, turns <-chan []ledger.Format) {
	trouble := complaint{log: s.conn.Log, message: "cannot sweep for stalled chunks"}
	for formats := range turns {
		// The heartbeat reports an outage, and a full Redis.
		if err := s.sweep(ctx, formats...); ctx.Err() == nil && !redisconn.IsTransient(err) && !redisconn.IsFull(err) {
			trouble.report(err)
		}
	}
}

func (s *sweeper) sweep(ctx context.Context, formats ...ledger.Format) error {
	s.previous, s.suspects = s.suspects, map[suspect]time.Time{}
	if time.Since(s.lastSweep) > s.conn.Timings.Grace {
		s.previous = nil // after a gap, the workers deserve time to make their claims again
	}
	defer func() { s.lastSweep = time.Now() }()

	s.reading = nil
	batches, err := s.gauge.Unfinished(ctx)
	batches = slices.DeleteFunc(batches, func(b *ledger.Batch) bool { return !slices.Contains(formats, cmp.Or(b.Format, formats[0])) })
	if err != nil || len(batches) == 0 {
		return err
	}
	workers, err := s.Workers(ctx)
	if err != nil {
		return err
	}
	claimed := map[string]bool{}
	for _, w := range workers {
		for _, id := range w.Tasks {
			claimed[id] = true
		}
	}
	var first error // the other batches still get their turn
	for _, b := range batches {
		err := s.sweepBatch(ctx, b, workers, claimed)
		if first == nil && !errors.Is(err, ledger.ErrUnknown) {
			first = err
		}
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
		return s.ledger.Remove(ctx, b)
	case b.Open() == 0:
		return nil
	}
	if slots := Slots(workers, b.Format, b.Name); b.Format.NamesFiles() && slots != b.Slots {
		b.Slots = slots
		if err := s.ledger.SetSlots(ctx, b.Ref, slots); err != nil {
			return err
		}
	}
	open, err := s.ledger.OpenChunks(ctx, b.Ref)
	if err != nil {
		return err
	}
	var parked, unclaimed []ledger.OpenChunk
	for _, c := range open {
		switch _, failed := b.Failures[c.Number]; {
		case failed || !b.IsDue(c):
		case c.IsParked():
			parked = append(parked, c)
		case !claimed[b.Task(c).ID]:
			unclaimed = append(unclaimed, c)
		}
	}
	states, err := s.ledger.TaskStates(ctx, b, unclaimed)
	if err != nil {
		return err
	}
	for i, c := range unclaimed {
		if !s.isStalled(suspect{b.Task(c).ID, states[i]}, c.Number < b.Sent) {
			continue
		}
		if err := s.recover(ctx, b, c, states[i]); err != nil {
			return err
		}
	}
	return s.unpark(ctx, b, parked)
}

// isStalled judges a task that no worker claims. sent tells whether its enqueuer has got to it.
func (s *sweeper) isStalled(task suspect, sent bool) bool {
	switch {
	case task.state == queue.Archived:
		return true
	case task.state == queue.Waiting, task.state == queue.Missing && !sent:
		return false
	}
	since, known := s.previous[task]
	if !known {
		since = time.Now()
	}
	s.suspects[task] = since
	return time.Since(since) >= s.conn.Timings.Grace
}

func (s *sweeper) recover(ctx context.Context, b *ledger.Batch, c ledger.OpenChunk, state queue.State) error {
	switch {
	case state == queue.Missing && !b.HasOwnWorker:
		return s.fail(ctx, b, c, "its task was deleted or lost")
	case state == queue.Archived:
		cause := "its task was archived"
		if last := s.queue.LastError(b.Task(c)); last != "" {
			cause += fmt.Sprintf(" after failing: %.600s", last)
		}
		return s.fail(ctx, b, c, cause)
	case c.Stalls >= maxStalls:
		return s.fail(ctx, b, c, fmt.Sprintf("%d workers in turn stopped while they held it", c.Stalls+1))
	}
	sent, err := s.ledger.Copy(ctx, b, c)
	switch {
	case err != nil:
		return err
	case !sent:
		return s.fail(ctx, b, c, lostData)
	}
	s.conn.Log.Warn("a chunk has stalled; sending a copy", "batch", b.Name, "chunk", c.Number)
	return nil
}

func (s *sweeper) fail(ctx context.Context, b *ledger.Batch, c ledger.OpenChunk, cause string) error {
	failed, err := s.ledger.Fail(ctx, b.Ref, c, errors.New(cause))
	if failed {
		s.conn.Log.Error("a chunk has failed", "batch", b.Name, "chunk", c.Number, "cause", cause)
	}
	return err
}
