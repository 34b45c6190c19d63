package ledger

import (
	"context"
	"slices"
	"strconv"
)

// Batches that name files take turns. Their chunks are admitted as parked, and get their tasks in order,
// so that a batch has no more tasks than the fleet has slots. A queue then holds only a few tasks of
// each batch, and the next task of a long batch goes behind those of a batch that has come since.

// noAttempt is the attempt of a chunk that has never had a task.
const noAttempt = -1

// dueBelow returns the first chunk whose turn has not come.
func (b *Batch) dueBelow() int { return b.Committed + len(b.Failures) + max(b.Slots, 1) }

// IsDue reports whether a chunk's turn has come.
func (b *Batch) IsDue(c OpenChunk) bool { return c.Attempt != noAttempt || c.Number < b.dueBelow() }

// SetSlots sets the batch's Slots.
func (l *Ledger) SetSlots(ctx context.Context, ref Ref, slots int) error {
	return l.do(ctx, setScript, ref, "slots", slots)
}

// SendDue sends the tasks whose turn has just come. It wakes no worker. The sweeper sends any that it misses.
func (l *Ledger) SendDue(ctx context.Context, ref Ref) error {
	return l.sendBelow(ctx, ref, (*Batch).dueBelow)
}

// SendInPlaceOf sends a task for the slot of a chunk that waits to be tried again. Without
// it, a batch whose files are all missing would go through their retries a few at a time.
func (l *Ledger) SendInPlaceOf(ctx context.Context, ref Ref, chunk int) error {
	return l.sendBelow(ctx, ref, func(b *Batch) int { return max(b.dueBelow(), chunk+max(b.Slots, 1)+1) })
}

func (l *Ledger) sendBelow(ctx context.Context, ref Ref, limit func(*Batch) int) error {
	b, err := l.Reread(ctx, ref)
	if err != nil || !b.Runnable() {
		return err
	}
	var numbers []int
	end := min(limit(b), b.Chunks)
	for n := max(end-max(b.Slots, 1), 0); n < end; n++ {
		numbers = append(numbers, n)
	}
	open, err := l.OpenAmong(ctx, ref, numbers)
	open = slices.DeleteFunc(open, func(c OpenChunk) bool { return c.Attempt != noAttempt || b.Failures[c.Number] != "" })
	for i := 0; i < len(open) && err == nil; i++ {
		_, err = l.send(ctx, b, open[i], OpenChunk{Place: OwnQueue})
	}
	return err
}

// OpenAmong returns those of some chunks that are open. There must be at least one number.
func (l *Ledger) OpenAmong(ctx context.Context, ref Ref, numbers []int) (open []OpenChunk, _ error) {
	args := []any{"hmget", ref.key("open")}
	for _, n := range numbers {
		args = append(args, strconv.Itoa(n))
	}
	entries, err := l.readStrings(ctx, args)
	for i, entry := range entries {
		if entry != "" {
			open = append(open, parseOpen(numbers[i], entry))
		}
	}
	return open, err
}
