package enqueue

import (
	"context"
	"errors"
	"iter"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/task"
)

// LookupOptions configure a look-up in the cache. The zero value is the default.
type LookupOptions struct {
	// Paths asks for routes. A solved grid that is cached without one is then NotCached.
	Paths bool
}

// LookupHash reads one grid's answer from the cache.
func (c *Client) LookupHash(ctx context.Context, hash grid.Hash, opts LookupOptions) (Row, error) {
	answers := []task.Answer{{Hash: hash}}
	err := c.cache().Lookup(ctx, answers, opts.Paths)
	return record.NewRow(&task.Label{}, &answers[0]), err
}

// Lookup reads the records' answers from the cache, and passes them to emit in
// order. It needs no worker and enqueues nothing. emit must not keep the slice.
// It stops at a record whose error is [gridfile.ErrRead].
func (c *Client) Lookup(ctx context.Context, records iter.Seq[gridfile.Record], opts LookupOptions, emit func([]Row) error) error {
	var (
		labels  []task.Label
		answers []task.Answer
		rows    []Row
	)
	flush := func() error {
		if len(labels) == 0 {
			return nil
		}
		if err := c.cache().Lookup(ctx, answers, opts.Paths); err != nil {
			return err
		}
		rows = rows[:0]
		for i := range labels {
			rows = append(rows, record.NewRow(&labels[i], &answers[i]))
		}
		labels, answers = labels[:0], answers[:0]
		return emit(rows)
	}
	for rec := range records {
		if errors.Is(rec.Err, gridfile.ErrRead) {
			return errors.Join(flush(), rec.Err)
		}
		label, g := task.LabelOf(&rec)
		answer := task.Answer{Rows: g.Rows(), Cols: g.Cols()}
		if label.Error == "" {
			answer.Hash = g.Hash()
		}
		labels, answers = append(labels, label), append(answers, answer)
		if len(labels) == chunkGrids {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}
