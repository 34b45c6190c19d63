package enqueue

import (
	"context"
	"errors"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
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
	if err := checkHasRows(b); err != nil {
		return nil, inBatch(id, err)
	}
	rows, err := c.invalidRows(ctx, b, limit)
	return rows[:min(len(rows), limit)], inBatch(id, err)
}

func (c *Client) invalidRows(ctx context.Context, b *ledger.Batch, limit int) (rows []Row, _ error) {
	ids, err := c.ledger.InvalidPages(ctx, b.Ref, limit)
	if err != nil {
		return nil, err
	}
	for t, err := range c.placedTasks(ctx, b) {
		if err != nil || len(ids) == 0 {
			return rows, err
		}
		for ; len(ids) > 0 && ids[0].Task == t.number && len(rows) < limit; ids = ids[1:] {
			found, err := c.ledger.Pages(ctx, b.Ref, ids[:1])
			if err == nil {
				rows, err = appendInvalid(rows, found[0], t.offset)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// appendInvalid takes stored rows, which are nil if they are gone.
func appendInvalid(rows []Row, stored []byte, offset pipeline.Offset) ([]Row, error) {
	if stored == nil {
		return rows, nil
	}
	err := task.EachRow(stored, func(r *task.Row) error {
		if r.Error != "" {
			offset.Apply(&r.Label)
			rows = append(rows, Row(record.NewRow(&r.Label, &r.Answer)))
		}
		return nil
	})
	return rows, err
}
