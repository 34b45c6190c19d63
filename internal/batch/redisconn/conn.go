// Package redisconn connects to Redis, and knows how servers differ: which errors
// pass by themselves, what the others mean, how much memory there is, and what a
// Cluster cannot do.
//
// go-redis sends a command again when its reply is lost, so every write that goes
// through a Conn must be idempotent.
package redisconn

import (
	"context"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/timing"
)

// A Conn is a pool of connections to one Redis, or to a Cluster. It is safe for concurrent use.
type Conn struct {
	redis.UniversalClient
	// Addr is the server's address, without credentials.
	Addr    string
	Log     *slog.Logger
	Timings timing.Timings

	cluster  *cluster // nil for one Redis
	sockets  sockets
	link     link
	outage   outage
	limited  atomic.Bool // Redis had a memory limit when last asked
	noInfo   atomic.Bool // it refuses INFO
	noConfig atomic.Bool // it refuses CONFIG

	askedMode, sentinel atomic.Bool
}

// Close closes the connections.
func (c *Conn) Close() error {
	if c.IsCluster() {
		c.cluster.stop()
	}
	return c.UniversalClient.Close()
}

// Number reads a field of Redis's that is absent when it is zero.
func Number(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

// A Clock tells the time of the master that holds a key, once its pipeline has run.
type Clock func() (time.Time, error)

// AskTime adds a question for the time to a pipeline. In a Cluster, TIME alone would go
// to any master, whose clock may differ from the one that wrote the key's times.
func (c *Conn) AskTime(ctx context.Context, pipe redis.Pipeliner, key string) Clock {
	if !c.IsCluster() {
		return pipe.Time(ctx).Result
	}
	cmd := pipe.Eval(ctx, "return redis.call('TIME')", []string{key})
	return func() (time.Time, error) {
		parts, err := cmd.Int64Slice()
		if err != nil {
			return time.Time{}, err
		}
		return time.Unix(parts[0], parts[1]*int64(time.Microsecond)), nil
	}
}
