package enqueue

import (
	"context"
	"iter"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A pageCursor reads a shared batch. It never passes a gap, since a shard's indexes and
// lines are known only from the ranges before it.
type pageCursor struct {
	*reader
	next     ledger.PageID
	offset   pipeline.Offset // of next's shard
	closings []task.Closing  // of that shard and those after it, as far as they are closed
	changes  int             // commits of pages and of shards, at the last pass
}

func (c *pageCursor) seek(ctx context.Context, b *ledger.Batch, row int) (int, error) {
	var holder placedShard
	for s, err := range c.placedShards(ctx, b) {
		if err != nil {
			return 0, err
		}
		holder = s
		if s.closing == nil || row < s.firstRow+s.closing.Rows {
			break
		}
	}
	page, firstRow, err := c.ledger.LocatePage(ctx, b.Ref, holder.number, row-holder.firstRow)
	c.next, c.offset = ledger.PageID{Shard: holder.number, Page: page}, holder.offset
	return holder.firstRow + firstRow, err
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
	if c.opts.NoGaps {
		c.pass(ledger.PageID{})
	} else {
		c.pass(b.DrainedTo)
	}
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
	if err := c.emitStored(c.next.Shard, data, c.offset, nil); err != nil {
		return err
	}
	c.next.Page++
	c.pass(ledger.PageID{})
	return nil
}

func (c *pageCursor) drain(ctx context.Context, ref ledger.Ref, ids []ledger.PageID) error {
	return c.discard(ctx, func() error { return c.ledger.DrainPages(ctx, ref, ids, c.next) })
}

// A placedShard is a shard whose place in its batch is known, because all before it are closed.
type placedShard struct {
	number, firstRow int
	offset           pipeline.Offset
	closing          *task.Closing // nil for the last one, if that is open
}

func (c *Client) placedShards(ctx context.Context, b *ledger.Batch) iter.Seq2[placedShard, error] {
	const perRequest = 1024
	return func(yield func(placedShard, error) bool) {
		var s placedShard
		for s.number < b.Chunks {
			count := min(b.Chunks-s.number, perRequest)
			closings, err := c.ledger.Closings(ctx, b.Ref, s.number, count)
			for i := range closings {
				s.closing = &closings[i]
				if !yield(s, nil) {
					return
				}
				s = placedShard{number: s.number + 1, firstRow: s.firstRow + s.closing.Rows, offset: s.offset.After(*s.closing)}
			}
			if len(closings) < count {
				yield(s, err)
				return
			}
		}
	}
}
