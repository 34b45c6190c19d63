// Package enqueue is snakeq's client: it submits batches of grids, follows
// them, reads their results, and looks grids up in the cache.
package enqueue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/internal/store"
)

// Errors that callers may want to tell apart, with [errors.Is].
var (
	// ErrUnknown is for a batch that does not exist, or no longer does.
	ErrUnknown error = store.ErrUnknown
	// ErrCancelled is for a submission to a cancelled batch.
	ErrCancelled error = store.ErrCancelled
	// ErrMismatch is for a resume with other grids or options than the batch began with.
	ErrMismatch error = store.ErrMismatch
	// ErrOptions is for a [BatchOptions] value that cannot be used.
	ErrOptions = errors.New("bad batch option")
	// ErrFull is for a Redis that has no room for the batch's next chunk.
	ErrFull = errors.New("there is no room in Redis")
	// ErrIncomplete is for a batch that does not have all its rows.
	ErrIncomplete = errors.New("rows are missing")
)

// Options configure a client. The zero value is the default.
type Options struct {
	// Redis is the server to use. Default: localhost:6379.
	Redis config.Redis
	// Logger is told of outages, and of waits with no worker alive. Default: none.
	Logger *slog.Logger
}

// A Client is safe for concurrent use.
type Client struct{ store *store.Store }

// Connect returns a client, or within three seconds an error that says what to do.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	st, err := store.Open(ctx, opts.Redis, opts.Logger)
	if err != nil {
		return nil, err
	}
	return &Client{st}, nil
}

// Close closes the client's connections.
func (c *Client) Close() error { return c.store.Close() }

// inBatch names the batch in an error.
func inBatch(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("batch %q: %w", id, err)
}

// A waiter paces the polling for one thing: quick at first, then easy on Redis.
// It says once if the wait is for workers and none is alive.
type waiter struct {
	store          *store.Store
	since, checked time.Time
	warned         bool
}

func (w *waiter) reset() { w.since = time.Time{} }

func (w *waiter) waited() time.Duration {
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return time.Since(w.since)
}

func (w *waiter) pause(ctx context.Context, b *store.Batch) error {
	if w.waited() > time.Second && time.Since(w.checked) > time.Second && b.Backlog > 0 && w.store.SinceOutage() > 3*store.WorkerBeat {
		w.checked = time.Now()
		if workers, err := w.store.Workers(ctx); err == nil {
			if len(workers) == 0 && !w.warned {
				w.store.Log().Warn(`waiting, but no worker is alive: start one with "snakeq worker"`)
			}
			w.warned = len(workers) == 0
		}
	}
	return store.Sleep(ctx, min(max(w.waited()/8, 2*time.Millisecond), 100*time.Millisecond))
}
