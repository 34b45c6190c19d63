package enqueue

import (
	"context"

	"github.com/snakeq/snakeq/internal/batch/ledger"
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
		for ; c.next < end; c.next++ {
			data, committed := c.early[c.next]
			if !committed && (!lastPass || c.opts.NoGaps) {
				return nil
			}
			if !committed {
				continue
			}
			delete(c.early, c.next)
			if err := c.emitChunk(ctx, b.Ref, data); err != nil {
				return err
			}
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

func (c *chunkCursor) emitChunk(ctx context.Context, ref ledger.Ref, data []byte) error {
	if err := c.decode(c.next, data); err != nil {
		return err
	}
	if err := c.emitStored(); err != nil || !c.opts.Discard {
		return err
	}
	return c.conn.Retry(ctx, func() error { return c.ledger.Drain(ctx, ref, c.next, c.stored) })
}
