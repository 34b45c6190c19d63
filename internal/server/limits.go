package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/fault"
)

const (
	// MaxStreams bounds the replies of rows at once, to the API and to downloads together. Each polls Redis while it waits.
	MaxStreams = 100
	// MaxUniqueHashes bounds what the replies that leave out repeated grids remember, all together.
	MaxUniqueHashes = 4_000_000
	// SoftMemoryLimit makes the garbage collector work harder before the server gets to 400 MB.
	SoftMemoryLimit = 300 << 20
	// scanTime is how long a request may scan the cache for a short hash.
	scanTime = 25 * time.Second
	// maxWait is how long a small request waits for its turn.
	maxWait = 3 * time.Second
)

// A Limit bounds how much of something the requests have at once.
type Limit struct {
	what string
	most int
	used *semaphore.Weighted
}

// NewLimit names the thing in the plural.
func NewLimit(what string, most int) *Limit {
	return &Limit{what, most, semaphore.NewWeighted(int64(most))}
}

// ErrBusy is in the errors of Take and Await.
var ErrBusy = errors.New("the server is busy")

// Take does not wait.
func (l *Limit) Take(n int) error {
	if !l.used.TryAcquire(int64(n)) {
		return l.busy()
	}
	return nil
}

// Await takes one, and waits a moment for its turn.
func (l *Limit) Await(ctx context.Context) error {
	if l.used.TryAcquire(1) {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if l.used.Acquire(waiting, 1) != nil {
		return cmp.Or(ctx.Err(), l.busy())
	}
	return nil
}

func (l *Limit) busy() error {
	return fault.Mark(fmt.Errorf("the limit of %s at once is %d", l.what, l.most), ErrBusy)
}

// Release gives back what has been taken.
func (l *Limit) Release(n int) { l.used.Release(int64(n)) }

// TimeToLookUp returns how long a request may take for a hash. The usual time is enough for a whole one.
func TimeToLookUp(digits string, usual time.Duration) time.Duration {
	if _, err := grid.ParseHash(digits); err == nil {
		return usual
	}
	return scanTime
}
