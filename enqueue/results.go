package enqueue

import (
	"context"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/task"
)

// ResultsOptions configure [Client.Results]. The zero value is the default.
type ResultsOptions struct {
	// Wait streams rows until the batch ends, and rides out outages of Redis.
	// Default: return the rows that are there now.
	Wait bool
	// Discard deletes rows from Redis once they are emitted. They cannot be read again.
	// With Wait, a shared batch of any size then passes through a Redis with a memory limit.
	Discard bool
	// OnStatus is called with each status that is read on the way.
	OnStatus func(Status)
}

// Results passes a batch's rows to emit, in input order, some at a time. emit must
// not keep the slice. Unless that was every row, the error is [ErrIncomplete].
func (c *Client) Results(ctx context.Context, id string, opts ResultsOptions, emit func([]Row) error) error {
	r := &reader{Client: c, opts: opts, emit: emit}
	return inBatch(id, r.run(ctx, id))
}

// A reader follows a batch until it has all the rows that it is going to get.
type reader struct {
	*Client
	opts ResultsOptions
	emit func([]Row) error

	interrupted time.Time // since when the batch has read so
	emitted     int
	ahead       readAhead
	stored      []task.Row
	rows        []Row
}

// A cursor is a reader's place in a batch.
type cursor interface {
	// advance emits the rows that are next in order. In the last pass, no more will come.
	advance(ctx context.Context, b *ledger.Batch, lastPass bool) error
}

// call rides out an outage, if the reader waits.
func call[T any](ctx context.Context, r *reader, op func() (T, error)) (T, error) {
	if r.opts.Wait {
		return redisconn.Fetch(ctx, r.conn, op)
	}
	return op()
}

func (r *reader) run(ctx context.Context, id string) error {
	b, err := call(ctx, r, func() (*ledger.Batch, error) { return r.ledger.Batch(ctx, id) })
	if err != nil {
		return err
	}
	ref := b.Ref // a new batch of the same name is another one
	var place cursor = &chunkCursor{reader: r, early: map[int][]byte{}}
	if b.Format == ledger.Shared {
		place = &pageCursor{reader: r}
	}
	w := waiter{client: r.Client}
	if !r.opts.Discard {
		w.began = time.Now() // no worker waits for this reader, so it can spare Redis some polls
	}
	for {
		if r.opts.OnStatus != nil {
			r.opts.OnStatus(statusOf(b, w.holdup))
		}
		r.ahead.far = r.conn.IsFar(ctx)
		// The status is read before the rows, so in the last pass a gap is a real gap.
		last, before := r.isLastPass(b), r.emitted
		if err := place.advance(ctx, b, last); err != nil {
			return err
		}
		switch {
		case last && b.State == ledger.Done && r.emitted == b.Total:
			return nil
		case last:
			return incomplete(b)
		case r.emitted > before:
			w.progress()
		}
		if err := w.pause(ctx, b, false); err != nil {
			return err
		}
		if b, err = call(ctx, r, func() (*ledger.Batch, error) { return r.ledger.Reread(ctx, ref) }); err != nil {
			return err
		}
	}
}

func (r *reader) isLastPass(b *ledger.Batch) bool {
	timings := r.conn.Timings
	switch {
	case b.State != ledger.Interrupted || r.conn.SinceOutage() < timings.Silence:
		r.interrupted = time.Time{}
	case r.interrupted.IsZero():
		r.interrupted = time.Now()
	case time.Since(r.interrupted) > timings.Grace: // an enqueuer that was cut off may be heard again
		return true
	}
	return !r.opts.Wait || b.Ended() || b.State == ledger.Failed
}

// decode reads stored rows into r.stored.
func (r *reader) decode(chunk int, data []byte) (err error) {
	if r.stored, err = task.DecodeRows(r.stored[:0], data); err != nil {
		return fmt.Errorf("chunk %d: %w", chunk, err)
	}
	return nil
}

func (r *reader) emitStored() error {
	r.rows = appendRows(r.rows[:0], r.stored)
	r.emitted += len(r.rows)
	return r.emit(r.rows)
}

// A readAhead sizes a reader's requests by the largest value that it has seen, since
// routes can make rows a hundred times larger.
type readAhead struct {
	far     bool
	largest int
}

// Redis copies a reply, and small ones use the same memory again. A slow link needs large ones.
const (
	nearAheadBytes, farAheadBytes = 512 << 10, 8 << 20
	maxAheadValues                = 32
)

func (a *readAhead) saw(value []byte) { a.largest = max(a.largest, len(value)) }

func (a *readAhead) values() int {
	if a.largest == 0 {
		return 2
	}
	bytes := nearAheadBytes
	if a.far {
		bytes = farAheadBytes
	}
	return min(max(bytes/a.largest, 1), maxAheadValues)
}

// incomplete says why a batch lacks rows, and what to do.
func incomplete(b *ledger.Batch) error {
	why := fmt.Sprintf("it is still %s, with %d of %d grids done\nadd --wait to stream the rest", b.State, b.Done, b.Total)
	switch {
	case b.State == ledger.Done && b.Drained:
		why = "it is done, but an earlier reader has drained some"
	case b.State == ledger.Done:
		why = "it is done, but they were removed or evicted from Redis"
	case b.State == ledger.Cancelled:
		why = fmt.Sprintf("it was cancelled with %d of %d grids done", b.Done, b.Total)
	case b.State == ledger.Interrupted:
		why = fmt.Sprintf("it was interrupted after %d grids\n%s", b.Total, resumeAdvice(b))
	case b.Damage != "":
		why = fmt.Sprintf("it failed (%s)\nto mend it, %s", b.Problem(), resumeAdvice(b))
	case b.State == ledger.Failed:
		why = fmt.Sprintf("it failed (%s)\ntry \"snakeq retry %s\"", b.Problem(), b.Name)
	}
	return fmt.Errorf("%w: %s", ErrIncomplete, why)
}
