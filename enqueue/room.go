package enqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
)

const (
	// maxOpen bounds a batch's open chunks, which a worker reads every second.
	maxOpen = 4096
	// fullGrace lets Redis shrink its connections' buffers.
	fullGrace = 3 * time.Second

	freeAdvice = `free some with "snakeq rm BATCH" or "snakeq cache clear", or raise its maxmemory; the batch can then be resumed`
)

// waitForRoom is the back pressure. It returns the ledger, and how many of the chunks may be sent.
func (b *Batch) waitForRoom(ctx context.Context, chunks []task.Packed) (*store.Batch, int, error) {
	for w := (waiter{store: b.store}); ; {
		var ledger *store.Batch
		var memory store.Memory
		err := b.store.Persist(ctx, func() (err error) {
			if ledger, err = b.store.Reread(ctx, b.ledger.Ref); err == nil {
				memory, err = b.store.Memory(ctx)
			}
			return errors.Join(err, memory.Unsafe())
		})
		if err != nil {
			return nil, 0, err
		}
		open := ledger.Chunks - ledger.Committed
		switch n := room(ledger, memory, b.backlog, chunks); {
		case ledger.State == store.Cancelled:
			return nil, 0, ErrCancelled
		case n > 0:
			return ledger, n, nil
		case open > 0 && open == len(ledger.Failures):
			return nil, 0, incomplete(ledger)
		case open > 0:
		case !fitsAlone(store.Memory{Limit: memory.Limit}, chunks[0]):
			return nil, 0, fmt.Errorf("%w: a chunk of %s needs a maxmemory of four times that, and it has %s",
				ErrFull, megabytes(int64(len(chunks[0].Data))), megabytes(memory.Limit))
		case b.othersAreDraining(ctx):
			w.reset()
			if err := store.Sleep(ctx, 100*time.Millisecond); err != nil {
				return nil, 0, err
			}
		case w.waited() > fullGrace:
			return nil, 0, fmt.Errorf("%w: %s of %s are in use\n%s", ErrFull, megabytes(memory.Used), megabytes(memory.Limit), freeAdvice)
		}
		if err := w.pause(ctx, ledger); err != nil {
			return nil, 0, err
		}
	}
}

// room returns how many of the chunks fit now. A full Redis refuses even to hand
// out tasks, so they stop at 70% of its limit, with the rows that they will become.
func room(b *store.Batch, m store.Memory, maxBacklog int64, chunks []task.Packed) int {
	open, backlog, added := b.Chunks-b.Committed, b.Backlog, int64(0)
	for n, c := range chunks {
		if c.Number < b.Chunks {
			continue // it had its room when it was first admitted
		}
		size, growth := int64(len(c.Data)), int64(max(c.RowsSize-len(c.Data), 0))
		backlog, added = backlog+size, added+size*5/4
		// Twice what is added leaves room for its passage, and for another enqueuer.
		need := 2*added + backlog*growth/size
		if fits := backlog <= maxBacklog && open < maxOpen && (m.Limit == 0 || m.Used+need <= m.Limit/10*7); !fits {
			if n == 0 && open == 0 && fitsAlone(m, c) {
				return 1
			}
			return n
		}
		open++
	}
	return len(chunks)
}

// fitsAlone allows for the chunk, and its copies in the buffers of two connections.
func fitsAlone(m store.Memory, c task.Packed) bool {
	return m.Limit == 0 || m.Used+int64(3*len(c.Data)+c.RowsSize) <= m.Limit/10*9
}

// othersAreDraining reports whether workers are freeing the memory of other batches' tasks.
func (b *Batch) othersAreDraining(ctx context.Context) bool {
	batches, _ := b.store.Unfinished(ctx) // after an error, the answer is no
	workers, _ := b.store.Workers(ctx)
	return len(workers) > 0 && slices.ContainsFunc(batches, func(o *store.Batch) bool { return o.Chunks-o.Committed > len(o.Failures) })
}

// explainFull is for a Redis that hides its limit, or that others have filled.
// It goes by text, because asynq flattens the errors that it wraps.
func explainFull(err error) error {
	if err != nil && strings.Contains(err.Error(), "OOM command not allowed") {
		return fmt.Errorf("%w: it is at its maxmemory\n%s, with a smaller --backlog", ErrFull, freeAdvice)
	}
	return err
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/(1<<20)) }
