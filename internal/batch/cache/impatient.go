package cache

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Impatient is Redis for a caller who waits for the answers, and would rather solve its grids than wait for a silent server.
type Impatient struct {
	None
	Redis *Redis
	// SilentUntil is in Unix nanoseconds, and shared by such callers. Until then they ask Redis nothing.
	SilentUntil *atomic.Int64
}

const patience = time.Second

var errSilent = errors.New("Redis does not answer in time")

// Lookup implements Cache.
func (c Impatient) Lookup(ctx context.Context, answers []task.Answer, paths bool) error {
	own := slices.Clone(answers) // a request that is given up may still use them
	err := c.ask(ctx, func(ctx context.Context) error { return c.Redis.Lookup(ctx, own, paths) })
	if err == nil {
		copy(answers, own)
	}
	return err
}

// Remember implements Cache.
func (c Impatient) Remember(ctx context.Context, answers []task.Answer) error {
	own := slices.Clone(answers)
	return c.ask(ctx, func(ctx context.Context) error { return c.Redis.Remember(ctx, own) })
}

func (c Impatient) ask(ctx context.Context, request func(context.Context) error) error {
	if time.Now().UnixNano() < c.SilentUntil.Load() {
		return errSilent
	}
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := redisconn.Within(limited, func() error { return request(limited) })
	if err != nil && time.Since(start) >= patience {
		c.SilentUntil.Store(time.Now().Add(c.Redis.Conn.Timings.Grace).UnixNano())
		return errSilent
	}
	return err
}
