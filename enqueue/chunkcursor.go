package enqueue

import (
	"context"
	"maps"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A chunkCursor reads a batch that was sent by value, whose chunks each have one value of rows.
type chunkCursor struct {
	*reader
	next  int            // the chunk to emit
	early map[int][]byte // chunks that were read before their turn
}

func (c *chunkCursor) seek(ctx context.Context, b *ledger.Batch, row int) (passed int, err error) {
	c.next, passed, err = c.ledger.Locate(ctx, b, row)
	return passed, err
}

// advance stops at the first chunk that is not committed, but in the last pass may go on after it.
func (c *chunkCursor) advance(ctx context.Context, b *ledger.Batch, lastPass bool) error {
	if !lastPass && b.Committed <= c.next+len(c.early) {
		return nil
	}
	for c.next < b.Chunks {
		end := min(c.next+c.ahead.values(), b.Chunks)
		if err := c.fetch(ctx, b.Ref, end); err != nil {
			return err
		}
		if err := c.emitUntil(ctx, b.Ref, end, lastPass && !c.opts.NoGaps); err != nil || c.next < end {
			return err
		}
	}
	return nil
}

func (c *chunkCursor) fetch(ctx context.Context, ref ledger.Ref, end int) error {
	var wanted []int
	for chunk := c.next; chunk < end; chunk++ {
		if c.early[chunk] == nil {
			wanted = append(wanted, chunk)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	found, err := call(ctx, c.reader, func() ([][]byte, error) { return c.ledger.Rows(ctx, ref, wanted) })
	for i, data := range found {
		if data != nil {
			c.early[wanted[i]] = data
			c.ahead.saw(data)
		}
	}
	return err
}

// emitUntil emits the chunks before end that have been fetched, and then frees them if it is to.
func (c *chunkCursor) emitUntil(ctx context.Context, ref ledger.Ref, end int, skipsGaps bool) error {
	emitted := map[int]*record.Counts{}
	for ; c.next < end && (skipsGaps || c.early[c.next] != nil); c.next++ {
		data := c.early[c.next]
		if data == nil {
			continue
		}
		delete(c.early, c.next)
		if c.opts.Discard {
			emitted[c.next] = ledger.NewCounts()
		}
		if err := c.emitStored(c.next, data, pipeline.Offset{}, emitted[c.next]); err != nil {
			return err
		}
	}
	if len(emitted) == 0 {
		return nil
	}
	return c.discard(ctx, func() error {
		for _, chunk := range slices.Sorted(maps.Keys(emitted)) {
			if err := c.ledger.Drain(ctx, ref, chunk, emitted[chunk]); err != nil {
				return err
			}
		}
		return nil
	})
}
