// Package cache keeps answers under the hash of their grid. It is best effort: a
// batch owns its rows, and a grid that is not found is solved again.
package cache

import (
	"context"
	"errors"

	"github.com/snakeq/snakeq/internal/batch/task"
)

// ErrFull is for answers that were not kept, because the cache has stopped growing.
var ErrFull = errors.New("the cache is full")

// A Cache is safe for concurrent use.
type Cache interface {
	// Lookup completes the answers whose Hash it has. With paths, a solved grid must have its route.
	Lookup(ctx context.Context, answers []task.Answer, paths bool) error
	// Remember keeps the answers that did not come from it.
	Remember(ctx context.Context, answers []task.Answer) error
	// PrefersOffer reports whether so many grids are best solved first, and their answers then offered.
	PrefersOffer(grids int) bool
	// Offer keeps the groups of answers of which it has none. It returns the other groups, which need a Lookup and a Remember.
	Offer(ctx context.Context, answers []task.Answer) (refused [][]task.Answer)
}

// None is the cache of a batch that is to have none.
type None struct{}

// Lookup implements Cache.
func (None) Lookup(context.Context, []task.Answer, bool) error { return nil }

// Remember implements Cache.
func (None) Remember(context.Context, []task.Answer) error { return nil }

// PrefersOffer implements Cache.
func (None) PrefersOffer(int) bool { return false }

// Offer implements Cache.
func (None) Offer(_ context.Context, answers []task.Answer) [][]task.Answer {
	return [][]task.Answer{answers}
}
