// Package enqueue is snakeq's client: it submits batches of grids, follows
// them, reads their results, and looks grids up in the cache.
package enqueue

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// Redis says how to reach a Redis server. The same value serves a worker.
type Redis = struct {
	// URL is host:port, or a redis://, rediss:// or unix:// URL. With a master_name
	// option it names a Sentinel. For a Cluster it names any node, or several, comma-separated.
	// Default: localhost:6379.
	URL string
	// Password replaces the one in URL.
	Password string
	// CA is a PEM file of the authorities to trust. Default: the system's.
	CA string
	// Cert and Key are the PEM files of a client certificate.
	Cert, Key string
}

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
	ledger *ledger.Ledger
	fleet  *fleet.Fleet
	gauge  *room.Gauge
	engine *pipeline.Engine

	readers     atomic.Int64 // calls of Results
	askedLimit  atomic.Int64 // when Answer last asked for Redis's memory limit, in Unix nanoseconds
	silentUntil atomic.Int64 // for cache.Impatient
}

// Connect returns a client, or within three seconds an error that says what to do. If Redis has
// batches of an earlier release, it first upgrades them, which takes longer.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	conn, err := redisconn.Open(ctx, opts.Redis, opts.Logger)
	if err != nil {
		return nil, err
	}
	f, err := fleet.Open(ctx, conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Client{conn: conn, fleet: f, ledger: f.Ledger, gauge: f.Gauge, engine: pipeline.NewEngine(conn.Log)}, nil
}

// Close closes the client's connections.
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) cache() *cache.Redis { return &cache.Redis{Conn: c.conn} }
