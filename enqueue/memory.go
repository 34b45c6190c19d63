package enqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// SubmitGrids is [Batch.Submit] for grids in memory. Their rows have the source "memory", and indexes from 0.
func (b *Batch) SubmitGrids(ctx context.Context, grids ...grid.Grid) error {
	return b.SubmitFunc(ctx, func(add func(gridfile.Record) error) error {
		for _, g := range grids {
			if err := add(gridfile.Record{Grid: g}); err != nil {
				return err
			}
		}
		return nil
	})
}

// SubmitFunc is [Batch.Submit] for records that produce makes as it goes. add numbers them from 0,
// whatever their Index is, and gives the source "memory" to those that have none. It waits while Redis
// has no room. It is not safe for concurrent use, and once it has failed, produce should return.
//
// The batch is sealed only if produce returns nil. Else it is interrupted, and the error is
// that of produce, and also [gridfile.ErrRead] and [ErrNeedsResume].
func (b *Batch) SubmitFunc(ctx context.Context, produce func(add func(gridfile.Record) error) error) error {
	return b.Submit(ctx, func(yield func(gridfile.Record) bool) {
		index, wanted := 0, true
		err := produce(func(rec gridfile.Record) error {
			rec.Source, rec.Index = cmp.Or(rec.Source, "memory"), index
			index++
			wanted = wanted && yield(rec)
			if !wanted {
				return errSubmissionEnded
			}
			return nil
		})
		if err != nil && wanted {
			yield(gridfile.Record{Err: fmt.Errorf("%w: %w", gridfile.ErrRead, err)})
		}
	})
}

var errSubmissionEnded = errors.New("the submission has ended")
