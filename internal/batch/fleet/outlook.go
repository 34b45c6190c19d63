package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
)

// An Outlook is what the fleet knows of a batch beyond its record. Workers tell their part once a beat.
type Outlook struct {
	Holdup Holdup
	// Behind names a batch of higher priority that has the workers, while this one has none.
	Behind string
	// Pace is the workers' work on it in each second, lately.
	Pace meter.Work
	// Unstored is the input that tasks in hand have read, and that the record does not count yet.
	Unstored int64
}

// Outlook is for one of the survey's batches. What cannot be read is left out.
func (s *Survey) Outlook(ctx context.Context, b *ledger.Batch) Outlook {
	o := Outlook{Holdup: s.holdup(ctx, b)}
	if !b.Runnable() && b.State != ledger.Submitting {
		return o
	}
	isServed := false
	unstored := map[int]int64{}
	for _, w := range s.workers {
		o.Pace.Add(w.Paces[b.Name], 1)
		isServed = isServed || slices.ContainsFunc(w.Tasks, b.HasTask)
		for _, t := range w.InHand {
			if b.HasTask(t.ID) && t.Read > t.Stored {
				_, c := ledger.ParseTaskID(t.ID)
				unstored[c.Number] = t.Read - t.Stored
			}
		}
	}
	if len(unstored) > 0 {
		open, _ := s.ledger.OpenAmong(ctx, b.Ref, slices.Collect(maps.Keys(unstored))) // some have ended since their worker's beat
		for _, c := range open {
			o.Unstored += unstored[c.Number]
		}
	}
	if o.Holdup == "" && !isServed && b.Runnable() && b.Rank() > 0 {
		o.Behind = s.ahead(ctx, b)
	}
	return o
}

// ahead returns the batch of the highest priority that has slots which b could use, if that is higher than b's own.
func (s *Survey) ahead(ctx context.Context, b *ledger.Batch) (name string) {
	rank := b.Rank()
	for _, w := range s.workers {
		if !w.Takes(b.Format, b.Name) {
			continue
		}
		for _, id := range w.Tasks {
			other := s.batchOf(ctx, id)
			if other == nil || !other.Runnable() || other.Rank() >= rank {
				continue
			}
			// Tasks that name files leave slots for the others, unless the worker's concurrency was set.
			if b.Format.NamesFiles() || !other.Format.NamesFiles() || len(w.Tasks) >= w.Concurrency {
				name, rank = other.Name, other.Rank()
			}
		}
	}
	return name
}

// batchOf returns the batch of a task in hand, or nil. The first call reads them all.
func (s *Survey) batchOf(ctx context.Context, taskID string) *ledger.Batch {
	if s.served == nil {
		s.served = map[ledger.Ref]*ledger.Batch{}
		for _, w := range s.workers {
			for _, id := range w.Tasks {
				ref, _ := ledger.ParseTaskID(id)
				s.served[ref] = nil
			}
		}
		refs := slices.Collect(maps.Keys(s.served))
		batches, _ := s.ledger.Read(ctx, refs) // after an error, none is known to be ahead
		for i, b := range batches {
			s.served[refs[i]] = b
		}
	}
	ref, _ := ledger.ParseTaskID(taskID)
	return s.served[ref]
}
