package enqueue

import (
	"context"
	"iter"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/shard"
	"github.com/snakeq/snakeq/internal/task"
)

// A placedShard is a shard whose place in its batch is known, because all before it are closed.
type placedShard struct {
	number, firstRow int
	offset           shard.Offset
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

// pageRows reports false for a page that is not there.
func (c *Client) pageRows(ctx context.Context, b *ledger.Batch, s placedShard, page int) ([]task.Row, bool, error) {
	found, err := c.ledger.Pages(ctx, b.Ref, []ledger.PageID{{Shard: s.number, Page: page}})
	if err != nil || found[0] == nil {
		return nil, false, err
	}
	rows, err := task.DecodeRows(nil, found[0])
	s.offset.Apply(rows)
	return rows, err == nil, err
}

func (c *Client) pageRowsFrom(ctx context.Context, b *ledger.Batch, offset, limit int) (rows []task.Row, _ error) {
	for s, err := range c.placedShards(ctx, b) {
		if err != nil || len(rows) == limit {
			return rows, err
		}
		start := offset + len(rows) - s.firstRow
		if s.closing != nil && start >= s.closing.Rows {
			continue
		}
		page, pageStart, err := c.ledger.LocatePage(ctx, b.Ref, s.number, start)
		if err != nil {
			return nil, err
		}
		for skip := start - pageStart; len(rows) < limit && (s.closing == nil || page < s.closing.Pages); page, skip = page+1, 0 {
			more, found, err := c.pageRows(ctx, b, s, page)
			if !found || len(more) < skip {
				return rows, err
			}
			rows = append(rows, more[skip:min(len(more), skip+limit-len(rows))]...)
		}
	}
	return rows, nil
}

func (c *Client) invalidPageRows(ctx context.Context, b *ledger.Batch, limit int) (rows []task.Row, _ error) {
	ids, err := c.ledger.InvalidPages(ctx, b.Ref, limit)
	if err != nil {
		return nil, err
	}
	for s, err := range c.placedShards(ctx, b) {
		if err != nil || len(ids) == 0 {
			return rows, err
		}
		for ; len(ids) > 0 && ids[0].Shard == s.number && len(rows) < limit; ids = ids[1:] {
			all, _, err := c.pageRows(ctx, b, s, ids[0].Page)
			if err != nil {
				return nil, err
			}
			rows = append(rows, onlyInvalid(all)...)
		}
	}
	return rows, nil
}
