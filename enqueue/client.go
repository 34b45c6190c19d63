// Package enqueue is snakeq's client: it submits batches of grids, follows
// them, reads their results, and looks grids up in the cache.
package enqueue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/fleet"
	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/queue"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/room"
)

// Errors that callers may want to tell apart, with [errors.Is].
var (
	// ErrUnknown is for a batch that does not exist, or no longer does.
	ErrUnknown = ledger.ErrUnknown
	// ErrCancelled is for a submission to a cancelled batch.
	ErrCancelled = ledger.ErrCancelled
	// ErrMismatch is for a resume with other grids or options than the batch began with.
	ErrMismatch = ledger.ErrMismatch
	// ErrOptions is for a [BatchOptions] value that cannot be used.
	ErrOptions = errors.New("bad batch option")
	// ErrFull is for a Redis that has no room for the batch's next chunk.
	ErrFull = errors.New("there is no room in Redis")
	// ErrIncomplete is for a batch that does not have all its rows.
	ErrIncomplete = errors.New("rows are missing")
)

// Redis is [github.com/snakeq/snakeq/config.Redis], for programs that read no settings.
type Redis = redisconn.Redis

// Options configure a client. The zero value is the default.
type Options struct {
	// Redis is the server to use. Default: localhost:6379.
	Redis Redis
	// Logger is told of outages, and of what holds up a batch that the client waits for. Default: none.
	Logger *slog.Logger
}

// A Client is safe for concurrent use.
type Client struct {
	conn   *redisconn.Conn
	queue  *queue.Client
	ledger *ledger.Ledger
	fleet  *fleet.Fleet
	gauge  *room.Gauge
}

// Connect returns a client, or within three seconds an error that says what to do.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	conn, err := redisconn.Open(ctx, opts.Redis, opts.Logger)
	if err != nil {
		return nil, err
	}
	c := &Client{conn: conn, queue: queue.New(conn)}
	c.ledger = ledger.New(conn, c.queue)
	c.gauge = room.NewGauge(conn, c.ledger)
	c.fleet = fleet.New(conn, c.queue, c.ledger, c.gauge)
	return c, nil
}

// Close closes the client's connections.
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) cache() *cache.Redis { return &cache.Redis{Conn: c.conn} }

// inBatch names the batch in an error.
func inBatch(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("batch %q: %w", id, err)
}
