package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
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
	// LastFile is the file of the only open task, if that has long been reading it whole.
	LastFile string
}

// Outlook is for one of the survey's batches. What cannot be read is left out.
func (s *Survey) Outlook(ctx context.Context, b *ledger.Batch) Outlook {
	o := Outlook{Holdup: s.holdup(ctx, b)}
	if !b.Runnable() && b.State != ledger.Submitting {
		return o
	}
	isServed := false
	unstored, longFiles := map[int]int64{}, map[int]string{}
	for _, w := range s.workers {
		o.Pace.Add(w.Paces[b.Name], 1)
		for _, claim := range w.InHand {
			if ref, t := ledger.ParseTaskID(claim.ID); ref == b.Ref {
				isServed = true
				if claim.IsLongFile {
					longFiles[t.Number] = claim.Files
				}
				if claim.Read > claim.Stored || claim.IsLongFile {
					unstored[t.Number] = max(claim.Read-claim.Stored, 0)
				}
			}
		}
	}
	open, _ := s.ledger.OpenAmong(ctx, b.Ref, slices.Collect(maps.Keys(unstored))) // some have ended since their worker's beat
	for _, t := range open {
		o.Unstored += unstored[t.Number]
		if b.Open() == 1 && !b.KeepWhole {
			o.LastFile = longFiles[t.Number]
		}
	}
	if o.Holdup == "" && !isServed && b.Runnable() && queue.Rank(b.Priority) > 0 {
		o.Behind = s.ahead(ctx, b)
	}
	return o
}

// ahead returns the batch of the highest priority that has slots which b could use, if that is higher than b's own.
func (s *Survey) ahead(ctx context.Context, b *ledger.Batch) (name string) {
	rank := queue.Rank(b.Priority)
	for _, w := range s.workers {
		if w.lacks(b.Kind, b.Name) != "" {
			continue
		}
		for _, claim := range w.InHand {
			other := s.batchOf(ctx, claim.ID)
			if other == nil || !other.Runnable() || queue.Rank(other.Priority) >= rank {
				continue
			}
			// Tasks that name files leave slots for the others, unless the worker's concurrency was set.
			if b.Kind.NamesFiles() || !other.Kind.NamesFiles() || len(w.InHand) >= w.Concurrency {
				name, rank = other.Name, queue.Rank(other.Priority)
			}
		}
	}
	return name
}

// BytesAhead returns how much input the workers would read before that of a new shared batch: what they have in
// hand at its priority, and all that is left at a higher one. It is 0 if a quarter of their slots are free for it.
func (s *Survey) BytesAhead(ctx context.Context, priority string) (bytes int64) {
	slots, held := 0, 0
	higher := map[*ledger.Batch]bool{}
	for _, w := range s.workers {
		if w.Batch != "" {
			continue
		}
		slots += w.FileSlots
		for _, claim := range w.InHand {
			other := s.batchOf(ctx, claim.ID)
			if other == nil || !other.Runnable() || !other.Kind.NamesFiles() || queue.Rank(other.Priority) > queue.Rank(priority) {
				continue
			}
			held++
			if other.Priority == priority {
				bytes += claim.Bytes
			} else if !higher[other] {
				higher[other] = true
				bytes += other.Bytes - other.BytesDone
			}
		}
	}
	if 4*held <= 3*slots {
		return 0
	}
	return bytes
}

// batchOf returns the batch of a task in hand, or nil. The first call reads them all.
func (s *Survey) batchOf(ctx context.Context, taskID string) *ledger.Batch {
	if s.served == nil {
		s.served = map[ledger.Ref]*ledger.Batch{}
		for _, w := range s.workers {
			for _, claim := range w.InHand {
				ref, _ := ledger.ParseTaskID(claim.ID)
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
