package server

import (
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/fault"
)

const (
	// MaxStreams bounds the replies of rows at once, to the API and to downloads together. Each polls Redis while it waits.
	MaxStreams = 100
	// MaxUniqueHashes bounds what the replies that leave out repeated grids remember, all together.
	MaxUniqueHashes = 4_000_000
	// SoftMemoryLimit makes the garbage collector work harder before the server gets to 400 MB.
	SoftMemoryLimit = 300 << 20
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

// ErrBusy is in the error of Take.
var ErrBusy = errors.New("the server is busy")

// Take does not wait.
func (l *Limit) Take(n int) error {
	if !l.used.TryAcquire(int64(n)) {
		return fault.Mark(fmt.Errorf("the limit of %s at once is %d", l.what, l.most), ErrBusy)
	}
	return nil
}

// Release gives back what has been taken.
func (l *Limit) Release(n int) { l.used.Release(int64(n)) }
