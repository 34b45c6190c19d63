package room

import (
	"context"
	"embed"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

const lockKey = "snakeq:v1:admitting"

//go:embed lua
var sources embed.FS

var lockScript = redisconn.NewScript(sources, "lock")

// TryLock reports whether an enqueuer may now take a reading and admit tasks.
// Without the lock, many would see the same room and each fill it. It guards only
// memory, never an answer, so it may lapse while its holder is frozen.
func (g *Gauge) TryLock(ctx context.Context, enqueuer string) (bool, error) {
	args := redisconn.Args{"enqueuer": enqueuer, "millis": g.conn.Timings.Grace.Milliseconds()}
	return lockScript().Run(ctx, g.conn, []string{lockKey}, args).Bool()
}

// Unlock lets the next enqueuer in. If it fails, the lock lapses.
func (g *Gauge) Unlock(ctx context.Context, enqueuer string) {
	lockScript().Run(ctx, g.conn, []string{lockKey}, redisconn.Args{"enqueuer": enqueuer, "millis": 0})
}
