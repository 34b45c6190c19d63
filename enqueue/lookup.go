package enqueue

import (
	"context"
	"iter"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/store"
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
	err := c.store.Lookup(ctx, new(store.CacheBuffer), answers, opts.Paths)
	return rowOf(&task.Label{}, &answers[0]), err
}

// Lookup reads the records' answers from the cache, and passes them to emit in
// order. It needs no worker and enqueues nothing. emit must not keep the slice.
func (c *Client) Lookup(ctx context.Context, records iter.Seq[gridfile.Record], opts LookupOptions, emit func([]Row) error) error {
	var (
		labels  []task.Label
		answers []task.Answer
		rows    []Row
		buf     store.CacheBuffer
	)
	flush := func() error {
		if err := c.store.Lookup(ctx, &buf, answers, opts.Paths); err != nil {
			return err
		}
		rows = rows[:0]
		for i := range labels {
			rows = append(rows, rowOf(&labels[i], &answers[i]))
		}
		labels, answers = labels[:0], answers[:0]
		return emit(rows)
	}
	for rec := range records {
		label, g := labelOf(rec)
		answer := task.Answer{Rows: g.Rows(), Cols: g.Cols()}
		if label.Error == "" {
			answer.Hash = g.Hash()
		}
		if labels, answers = append(labels, label), append(answers, answer); len(labels) == chunkGrids {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return flush()
}
