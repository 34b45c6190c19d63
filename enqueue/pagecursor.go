package enqueue

import (
	"context"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/shard"
	"github.com/snakeq/snakeq/internal/task"
)

// A pageCursor reads a shared batch. It never passes a gap, since a shard's indexes and
// lines are known only from the ranges before it.
type pageCursor struct {
	*reader
	next     ledger.PageID
	offset   shard.Offset   // of next's shard
	closings []task.Closing // of that shard and those after it, as far as they are closed
	changes  int            // commits of pages and of shards, at the last pass
}

func (c *pageCursor) advance(ctx context.Context, b *ledger.Batch, lastPass bool) error {
	if c.opts.Discard && (!b.Drained || b.DrainedTo.Before(c.next)) {
		if err := c.drain(ctx, b.Ref, nil); err != nil {
			return err
		}
	}
	if !lastPass && b.Commits+b.Committed == c.changes {
		return nil
	}
	c.changes = b.Commits + b.Committed
	for c.next.Shard < b.Chunks {
		before := c.next
		if err := c.step(ctx, b); err != nil || c.next == before {
			return err
		}
	}
	return nil
}

// step emits as many pages as one request brings.
func (c *pageCursor) step(ctx context.Context, b *ledger.Batch) (err error) {
	if len(c.closings) == 0 {
		c.closings, err = call(ctx, c.reader, func() ([]task.Closing, error) {
			return c.ledger.Closings(ctx, b.Ref, c.next.Shard, min(b.Chunks-c.next.Shard, maxAheadValues))
		})
		if err != nil {
			return err
		}
	}
	before := c.next
	c.pass(b.DrainedTo)
	ids := c.wanted()
	pages, err := call(ctx, c.reader, func() ([][]byte, error) { return c.ledger.Pages(ctx, b.Ref, ids) })
	if err != nil {
		return err
	}
	emitted := 0
	for ; emitted < len(pages) && pages[emitted] != nil; emitted++ {
		if err := c.emitPage(pages[emitted]); err != nil {
			return err
		}
	}
	if !c.opts.Discard || c.next == before || c.next.Before(b.DrainedTo) {
		return nil
	}
	return c.drain(ctx, b.Ref, ids[:emitted])
}

// pass moves past the shards that have no more pages, and past the pages that an earlier reader has drained.
func (c *pageCursor) pass(drainedTo ledger.PageID) {
	for {
		if c.next.Shard == drainedTo.Shard {
			c.next.Page = max(c.next.Page, drainedTo.Page)
		}
		if len(c.closings) == 0 || c.next.Page < c.closings[0].Pages && c.next.Shard >= drainedTo.Shard {
			return
		}
		c.offset = c.offset.After(c.closings[0])
		c.closings = c.closings[1:]
		c.next = ledger.PageID{Shard: c.next.Shard + 1}
	}
}

// wanted lists the next pages: those of the closed shards, and then some that the open one may have.
func (c *pageCursor) wanted() []ledger.PageID {
	var ids []ledger.PageID
	for id, closings := c.next, c.closings; len(ids) < c.ahead.values(); {
		if len(closings) > 0 && id.Page >= closings[0].Pages {
			id, closings = ledger.PageID{Shard: id.Shard + 1}, closings[1:]
			if len(closings) == 0 {
				break // the next shard may be closed too, and void
			}
			continue
		}
		ids = append(ids, id)
		id.Page++
	}
	return ids
}

func (c *pageCursor) emitPage(data []byte) error {
	c.ahead.saw(data)
	if err := c.decode(c.next.Shard, data); err != nil {
		return err
	}
	c.offset.Apply(c.stored)
	c.next.Page++
	c.pass(ledger.PageID{})
	if len(c.stored) == 0 {
		return nil
	}
	return c.emitStored()
}

func (c *pageCursor) drain(ctx context.Context, ref ledger.Ref, ids []ledger.PageID) error {
	return c.conn.Retry(ctx, func() error { return c.ledger.DrainPages(ctx, ref, ids, c.next) })
}
