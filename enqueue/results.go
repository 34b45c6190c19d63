package enqueue

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
)

// ResultsOptions configure [Client.Results]. The zero value is the default.
type ResultsOptions struct {
	// Wait streams rows until the batch ends, and rides out outages of Redis.
	// Default: return the rows that are there now.
	Wait bool
	// Discard deletes rows from Redis once they are emitted. They cannot be read again.
	Discard bool
	// OnStatus is called with each status that is read on the way.
	OnStatus func(Status)
}

const (
	// window is how many chunks are read at once.
	window = 32
	// interruptGrace lets an enqueuer that was cut off from Redis be heard again.
	interruptGrace = 3 * time.Second
)

// Results passes a batch's rows to emit, in input order, some at a time. emit must
// not keep the slice. Unless that was every row, the error is [ErrIncomplete].
func (c *Client) Results(ctx context.Context, id string, opts ResultsOptions, emit func([]Row) error) error {
	r := reader{store: c.store, opts: opts, emit: emit, early: map[int][]byte{}}
	return inBatch(id, r.run(ctx, id))
}

type reader struct {
	store *store.Store
	opts  ResultsOptions
	emit  func([]Row) error

	next        int            // the chunk to emit
	early       map[int][]byte // chunks read before their turn
	skipped     bool
	interrupted time.Time // since when the batch has read so
	stored      []task.Row
	rows        []Row
}

func (r *reader) call(ctx context.Context, op func() error) error {
	if r.opts.Wait {
		return r.store.Persist(ctx, op)
	}
	return op()
}

func (r *reader) run(ctx context.Context, id string) error {
	var b *store.Batch
	for w := (waiter{store: r.store}); ; {
		err := r.call(ctx, func() error {
			fresh, err := r.reread(ctx, id, b)
			if err == nil {
				b = fresh
			}
			return err
		})
		if err != nil {
			return err
		}
		if r.opts.OnStatus != nil {
			r.opts.OnStatus(statusOf(b))
		}
		// The status is read before the rows, so in the last pass a gap is a real gap.
		last, before := r.isLastPass(b), r.next
		if last || b.Committed > r.next+len(r.early) {
			if err := r.pass(ctx, b, last); err != nil {
				return err
			}
		}
		switch {
		case last && (b.State != store.Done || r.skipped):
			return incomplete(b)
		case last:
			return nil
		case r.next > before:
			w.reset()
		}
		if err := w.pause(ctx, b); err != nil {
			return err
		}
	}
}

// reread keeps to the generation that was read first.
func (r *reader) reread(ctx context.Context, id string, before *store.Batch) (*store.Batch, error) {
	if before == nil {
		return r.store.Batch(ctx, id)
	}
	return r.store.Reread(ctx, before.Ref)
}

func (r *reader) isLastPass(b *store.Batch) bool {
	switch {
	case b.State != store.Interrupted || r.store.SinceOutage() < store.Silence:
		r.interrupted = time.Time{}
	case r.interrupted.IsZero():
		r.interrupted = time.Now()
	case time.Since(r.interrupted) > interruptGrace:
		return true
	}
	return !r.opts.Wait || b.Ended() || b.State == store.Failed
}

// pass emits chunks up to the first that is not committed, or in the last pass, all that are.
func (r *reader) pass(ctx context.Context, b *store.Batch, last bool) error {
	for r.next < b.Chunks {
		end := min(r.next+window, b.Chunks)
		if err := r.fetch(ctx, b.Ref, end); err != nil {
			return err
		}
		for ; r.next < end; r.next++ {
			if data, ok := r.early[r.next]; ok {
				if err := r.emitChunk(ctx, b.Ref, data); err != nil {
					return err
				}
			} else if r.skipped = last; !last {
				return nil
			}
		}
	}
	return nil
}

func (r *reader) fetch(ctx context.Context, ref store.Ref, end int) error {
	var wanted []int
	for chunk := r.next; chunk < end; chunk++ {
		if r.early[chunk] == nil {
			wanted = append(wanted, chunk)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return r.call(ctx, func() error {
		found, err := r.store.Rows(ctx, ref, wanted)
		maps.Copy(r.early, found)
		return err
	})
}

func (r *reader) emitChunk(ctx context.Context, ref store.Ref, data []byte) (err error) {
	delete(r.early, r.next)
	if r.stored, err = task.DecodeRows(r.stored[:0], data); err != nil {
		return fmt.Errorf("chunk %d: %w", r.next, err)
	}
	r.rows = r.rows[:0]
	for i := range r.stored {
		r.rows = append(r.rows, rowOf(&r.stored[i].Label, &r.stored[i].Answer))
	}
	if err := r.emit(r.rows); err != nil || !r.opts.Discard {
		return err
	}
	return r.call(ctx, func() error { return r.store.DropRows(ctx, ref, r.next) })
}

// incomplete says why a batch lacks rows, and what to do.
func incomplete(b *store.Batch) error {
	why := fmt.Sprintf("it is still %s, with %d of %d grids done\nadd --wait to stream the rest", b.State, b.Done, b.Total)
	switch b.State {
	case store.Done:
		why = "it is done, but they were removed or evicted from Redis"
	case store.Cancelled:
		why = fmt.Sprintf("it was cancelled with %d of %d grids done", b.Done, b.Total)
	case store.Interrupted:
		why = fmt.Sprintf("it was interrupted after %d grids\n%s", b.Total, resumeAdvice(b))
	case store.Failed:
		why = fmt.Sprintf("it failed (%s)\ntry \"snakeq retry %s\"", b.Problem(), b.Name)
	}
	return fmt.Errorf("%w: %s", ErrIncomplete, why)
}
