package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/store"
)

const (
	// stallGrace is how long a task may be active but unclaimed, or missing.
	stallGrace = 3 * store.WorkerBeat
	// maxStalls bounds the copies of a chunk that kills its workers.
	maxStalls = 4
)

// A sweeper finds open chunks that nothing is going to commit. asynq alone would
// leave a dead worker's task for a minute or two, and a deleted one for ever.
type sweeper struct {
	store *store.Store
	// suspects holds when each task was first seen in trouble, without a break since.
	suspects, previous map[string]time.Time
	last               time.Time
}

func newSweeper(st *store.Store) *sweeper { return &sweeper{store: st} }

func (s *sweeper) run(ctx context.Context, turns <-chan struct{}) {
	for range turns {
		// After a gap, the workers deserve time to make their claims again.
		if s.previous, s.suspects = s.suspects, map[string]time.Time{}; time.Since(s.last) > stallGrace {
			s.previous = nil
		}
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.store.Log().Debug("cannot sweep", "error", err)
		}
		s.last = time.Now()
	}
}

func (s *sweeper) sweep(ctx context.Context) error {
	batches, err := s.store.Unfinished(ctx)
	if err != nil || len(batches) == 0 {
		return err
	}
	workers, err := s.store.Workers(ctx)
	if err != nil {
		return err
	}
	claimed := map[string]bool{}
	for _, w := range workers {
		for _, id := range w.Tasks {
			claimed[id] = true
		}
	}
	for _, b := range batches {
		if batchErr := s.sweepBatch(ctx, b, claimed); batchErr != nil {
			err = batchErr // the other batches still get their turn
		}
	}
	return err
}

func (s *sweeper) sweepBatch(ctx context.Context, b *store.Batch, claimed map[string]bool) error {
	open, err := s.store.OpenChunks(ctx, b.Ref)
	if err != nil {
		return err
	}
	states, err := s.store.TaskStates(ctx, b, open)
	if err != nil {
		return err
	}
	for i, c := range open {
		_, id := b.Task(c)
		_, failed := b.Failures[c.Number]
		switch state := states[i]; {
		case failed || claimed[id]:
		case state == store.TaskArchived,
			state == store.TaskMissing && c.Number < b.Sent && s.overdue(id+" missing"),
			state == store.TaskActive && s.overdue(id):
			if err := s.recover(ctx, b, c, state); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sweeper) overdue(suspect string) bool {
	since, known := s.previous[suspect]
	if !known {
		since = time.Now()
	}
	s.suspects[suspect] = since
	return time.Since(since) >= stallGrace
}

func (s *sweeper) recover(ctx context.Context, b *store.Batch, c store.OpenChunk, state string) error {
	var cause string
	switch {
	case state == store.TaskMissing:
		cause = "its task was deleted or lost"
	case state == store.TaskArchived:
		cause = "its task was archived"
		if last := s.store.LastError(b, c); last != "" {
			cause += fmt.Sprintf(" after failing: %.200s", last)
		}
	case c.Stalls >= maxStalls:
		cause = fmt.Sprintf("%d workers in turn stopped while they held it", c.Stalls+1)
	default:
		s.store.Log().Warn("a chunk has stalled; sending a copy", "batch", b.Name, "chunk", c.Number)
		return s.store.Copy(ctx, b, c)
	}
	failed, err := s.store.Fail(ctx, b.Ref, c, cause)
	if failed {
		s.store.Log().Error("a chunk has failed", "batch", b.Name, "chunk", c.Number, "cause", cause)
	}
	return err
}
