package enqueue

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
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
	// Tasks counts those that wait or run. Failed ones are not among them.
	Tasks int

	ref       ledger.Ref
	goodUntil time.Time // by this process's clock; zero unless the batch has ended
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

// RefreshDetails returns the detail of every batch, oldest first. Give it nil, and then what it last returned.
// It reads only the batches that are new or unfinished, and each of the others every ten minutes or so.
// The lists share their details, which must not be changed.
func (c *Client) RefreshDetails(ctx context.Context, earlier []*Detail) ([]*Detail, error) {
	now := time.Now()
	places := make(map[ledger.Ref]int, len(earlier))
	for i, d := range earlier {
		if now.Before(d.goodUntil) {
			places[d.ref] = i
		}
	}
	kept := make([]*Detail, len(earlier))
	batches, err := c.ledger.BatchesExcept(ctx, func(ref ledger.Ref) bool {
		i, isKnown := places[ref]
		if isKnown {
			kept[i] = earlier[i]
		}
		return isKnown
	})
	if err != nil {
		return nil, err
	}
	fresh, err := c.details(ctx, batches...)
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(kept, func(d *Detail) bool { return d == nil })
	for _, d := range fresh {
		all = append(all, &d)
	}
	slices.SortFunc(all, func(a, b *Detail) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Batch, b.Batch)) })
	return all, nil
}

// shelfLife is how long the detail of a batch that has ended is trusted. Before its time is up, only damage
// or an eviction can change it. The lives differ, so that many batches are not due at once.
func shelfLife(b *ledger.Batch) time.Duration {
	life := 5*time.Minute + rand.N(10*time.Minute)
	if b.TTL > 0 {
		return min(life, b.Finished.Add(b.TTL).Sub(b.Now))
	}
	return life
}

func (c *Client) details(ctx context.Context, batches ...*ledger.Batch) ([]Detail, error) {
	statuses, err := c.statuses(ctx, batches...)
	if err != nil {
		return nil, err
	}
	waitingSince, err := c.ledger.WaitingSince(ctx, batches)
	if err != nil {
		return nil, err
	}
	details := make([]Detail, len(batches))
	for i, b := range batches {
		d := Detail{
			Status: statuses[i], AsOf: b.Now, Finished: b.Finished, Backlog: b.Backlog,
			Outcomes: map[solver.Outcome]int{Invalid: b.Invalid}, Rotations: buckets(b.Rotations), ref: b.Ref,
		}
		for _, outcome := range task.Outcomes {
			d.Outcomes[outcome] = b.Outcomes[outcome]
		}
		if b.Runnable() {
			d.Tasks = b.Open() - len(b.Failures)
		}
		if !waitingSince[i].IsZero() {
			d.BacklogAge = b.Now.Sub(waitingSince[i])
		}
		if b.Ended() {
			d.goodUntil = time.Now().Add(shelfLife(b))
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
