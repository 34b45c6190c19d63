package enqueue

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// A Detail is a status with what a page or a chart adds to it.
type Detail struct {
	Status
	// AsOf is Redis's clock when this was read. Finished is zero until the batch ends.
	AsOf, Finished time.Time
	// Outcomes counts the rows of each outcome that a row of a batch can have.
	Outcomes map[solver.Outcome]int
	// Rotations counts the solved grids, in buckets without gaps.
	Rotations []Bucket
	// Backlog is the bytes in Redis that wait for a worker, and BacklogAge how long the oldest have waited.
	Backlog    int64
	BacklogAge time.Duration
}

// A Bucket counts the grids whose routes rotate from Least to Most times.
type Bucket struct{ Least, Most, Count int }

// Detail returns the detail of one batch.
func (c *Client) Detail(ctx context.Context, id string) (Detail, error) {
	b, err := c.ledger.Batch(ctx, id)
	if err != nil {
		return Detail{}, inBatch(id, err)
	}
	details, err := c.details(ctx, b)
	if err != nil {
		return Detail{}, inBatch(id, err)
	}
	return details[0], nil
}

// Details returns the detail of every batch, oldest first.
func (c *Client) Details(ctx context.Context) ([]Detail, error) {
	batches, err := c.ledger.Batches(ctx)
	if err != nil {
		return nil, err
	}
	return c.details(ctx, batches...)
}

func (c *Client) details(ctx context.Context, batches ...*ledger.Batch) ([]Detail, error) {
	statuses, err := c.statuses(ctx, batches...)
	if err != nil {
		return nil, err
	}
	details := make([]Detail, len(batches))
	for i, b := range batches {
		d := Detail{
			Status: statuses[i], AsOf: b.Now, Finished: b.Finished, Backlog: b.Backlog,
			Outcomes: map[solver.Outcome]int{Invalid: b.Invalid}, Rotations: buckets(b.Rotations),
		}
		for _, outcome := range task.Outcomes {
			d.Outcomes[outcome] = b.Outcomes[outcome]
		}
		if b.Backlog > 0 {
			open, err := c.ledger.OpenChunks(ctx, b.Ref)
			if err != nil {
				return nil, err
			}
			if len(open) > 0 {
				d.BacklogAge = b.Now.Sub(open[0].Admitted)
			}
		}
		details[i] = d
	}
	return details, nil
}

func buckets(counts map[int]int) []Bucket {
	used := slices.Sorted(maps.Keys(counts))
	if len(used) == 0 {
		return nil
	}
	var all []Bucket
	for n := used[0]; n <= used[len(used)-1]; {
		least, most := ledger.RotationBucket(n)
		all = append(all, Bucket{least, most, counts[least]})
		n = most + 2 // rotations come in pairs
	}
	return all
}
