package enqueue

import (
	"context"
	"errors"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/task"
)

// Rows returns up to limit rows of a batch, from the one at offset, and stops at the
// first that is not there. It reads little else, however large the batch is.
func (c *Client) Rows(ctx context.Context, id string, offset, limit int) ([]Row, error) {
	var found []Row
	err := c.Results(ctx, id, ResultsOptions{NoGaps: true, Offset: max(offset, 0)}, func(rows []Row) error {
		found = append(found, rows[:min(len(rows), max(limit-len(found), 0))]...)
		if len(found) >= limit {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) || errors.Is(err, ErrIncomplete) {
		return found, nil
	}
	return found, err
}

var errEnough = errors.New("there are enough rows")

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

func (c *Client) invalidChunkRows(ctx context.Context, b *ledger.Batch, limit int) (rows []task.Row, _ error) {
	chunks, err := c.ledger.InvalidChunks(ctx, b.Ref, limit)
	for i := 0; err == nil && i < len(chunks) && len(rows) < limit; i++ {
		var some []task.Row
		some, err = onlyInvalid(c.ledger.Rows(ctx, b.Ref, chunks[i:i+1]))
		rows = append(rows, some...)
	}
	return rows, err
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
			some, err := onlyInvalid(c.ledger.Pages(ctx, b.Ref, ids[:1]))
			if err != nil {
				return nil, err
			}
			s.offset.Apply(some)
			rows = append(rows, some...)
		}
	}
	return rows, nil
}

// onlyInvalid takes the result of reading one value of rows, which may be gone.
func onlyInvalid(found [][]byte, err error) ([]task.Row, error) {
	if err != nil || found[0] == nil {
		return nil, err
	}
	rows, err := task.DecodeRows(nil, found[0])
	return slices.DeleteFunc(rows, func(r task.Row) bool { return r.Error == "" }), err
}
