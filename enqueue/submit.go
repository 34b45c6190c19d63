package enqueue

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
)

// Submit sends the records and seals the batch. It does not wait for their
// results, only for room in Redis and for the end of an outage.
//
// A resume is given the whole input again, and sends only what Redis lacks.
// After an error the batch is interrupted, and can be resumed. The records are
// read on another goroutine, which after an error ends at their next record.
func (b *Batch) Submit(ctx context.Context, records iter.Seq[gridfile.Record]) error {
	working, stop := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for store.Sleep(working, time.Second) == nil {
			_ = b.beat(working, true) // the next beat tries again
		}
	})
	err := b.send(working, startChunker(working, b.ledger, b.store.RoundTrip(ctx) > store.Near, records))
	stop()
	beating.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = b.beat(leaving, false) // if this fails, the beat lapses
	if errors.Is(err, ErrMismatch) {
		err = fmt.Errorf("%w, from chunk %d on\ngive the same input, or another batch id", err, b.sent.Load())
	}
	return inBatch(b.ID(), explainFull(err))
}

// send works in rounds: all chunks that are ready are admitted in one call and
// then enqueued together, so a slow link costs round trips per round, not per chunk.
func (b *Batch) send(ctx context.Context, chunks *chunker) error {
	var ready []task.Packed
	for {
		if ready = chunks.take(ctx, ready); ctx.Err() != nil {
			return ctx.Err()
		} else if len(ready) == 0 {
			return b.store.Persist(ctx, func() error { return b.store.Seal(ctx, b.ledger.Ref, int(b.sent.Load())) })
		}
		ledger, n, err := b.waitForRoom(ctx, ready)
		if err == nil {
			err = b.sendRound(ctx, ledger, ready[:n])
		}
		if err != nil {
			return err
		}
		b.sent.Add(int64(n))
		ready = chunks.release(ready, n)
	}
}

func (b *Batch) sendRound(ctx context.Context, ledger *store.Batch, chunks []task.Packed) error {
	var open []store.OpenChunk
	err := b.store.Persist(ctx, func() (err error) {
		open, err = b.store.Admit(ctx, ledger, chunks)
		return err
	})
	if err != nil {
		return err
	}
	var senders errgroup.Group
	for _, c := range open {
		senders.Go(func() error {
			return b.store.Persist(ctx, func() error {
				if c.Number < ledger.Chunks { // an earlier enqueuer admitted it
					return b.store.Revive(ctx, ledger, c)
				}
				return b.store.Send(ctx, ledger, c, chunks[c.Number-chunks[0].Number].Header)
			})
		})
	}
	return senders.Wait()
}
