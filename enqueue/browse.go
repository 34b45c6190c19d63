package enqueue

import (
	"context"
	"slices"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/task"
)

// Rows returns up to limit rows of a batch, from the one at offset, and stops at the
// first that is not there. It reads little else, however large the batch is.
func (c *Client) Rows(ctx context.Context, id string, offset, limit int) ([]Row, error) {
	b, err := c.ledger.Batch(ctx, id)
	if err != nil {
		return nil, inBatch(id, err)
	}
	read := c.chunkRowsFrom
	if b.Format == ledger.Shared {
		read = c.pageRowsFrom
	}
	rows, err := read(ctx, b, max(offset, 0), max(limit, 0))
	return appendRows(nil, rows), inBatch(id, err)
}

// InvalidRows returns up to limit of the first invalid rows that a batch has so far.
func (c *Client) InvalidRows(ctx context.Context, id string, limit int) ([]Row, error) {
	b, err := c.ledger.Batch(ctx, id)
	if err != nil || limit <= 0 {
		return nil, inBatch(id, err)
	}
	read := c.invalidChunkRows
	if b.Format == ledger.Shared {
		read = c.invalidPageRows
	}
	rows, err := read(ctx, b, limit)
	return appendRows(nil, rows[:min(len(rows), limit)]), inBatch(id, err)
}

func (c *Client) chunkRowsFrom(ctx context.Context, b *ledger.Batch, offset, limit int) ([]task.Row, error) {
	chunk, firstRow, err := c.ledger.Locate(ctx, b, offset)
	if err != nil {
		return nil, err
	}
	var rows []task.Row
	for skip := offset - firstRow; chunk < b.Chunks && len(rows) < limit; chunk, skip = chunk+1, 0 {
		more, err := c.chunkRows(ctx, b, chunk)
		if err != nil || len(more) <= skip {
			return rows, err
		}
		rows = append(rows, more[skip:min(len(more), skip+limit-len(rows))]...)
	}
	return rows, nil
}

func (c *Client) invalidChunkRows(ctx context.Context, b *ledger.Batch, limit int) ([]task.Row, error) {
	chunks, err := c.ledger.InvalidChunks(ctx, b.Ref, limit)
	var rows []task.Row
	for i := 0; err == nil && i < len(chunks) && len(rows) < limit; i++ {
		var all []task.Row
		all, err = c.chunkRows(ctx, b, chunks[i])
		rows = append(rows, onlyInvalid(all)...)
	}
	return rows, err
}

func onlyInvalid(rows []task.Row) []task.Row {
	return slices.DeleteFunc(rows, func(r task.Row) bool { return r.Error == "" })
}

func (c *Client) chunkRows(ctx context.Context, b *ledger.Batch, chunk int) ([]task.Row, error) {
	found, err := c.ledger.Rows(ctx, b.Ref, []int{chunk})
	if err != nil || found[0] == nil {
		return nil, err
	}
	return task.DecodeRows(nil, found[0])
}
