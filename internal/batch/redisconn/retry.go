package redisconn

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
)

// An outage is shared by a Conn's callers, so that it is logged once.
type outage struct {
	mu              sync.Mutex
	began, lastSeen time.Time
	said            string // the last message about this outage
}

// Retry calls op until it ends without a transient error, with growing pauses.
func (c *Conn) Retry(ctx context.Context, op func() error) error {
	start := time.Now()
	return timing.Retry(ctx, c.Timings.Beat/50, c.Timings.Beat, func() error {
		err := op()
		switch {
		case err != nil && ctx.Err() != nil, !c.Observe(err):
			return err
		case time.Since(start) > c.Timings.Patience:
			return fault.Mark(fmt.Errorf("gave up on Redis at %s after %v: %w", c.Addr, c.Timings.Patience, err), ErrUnavailable)
		}
		return timing.Again{}
	})
}

// Fetch is Retry for an operation with a result.
func Fetch[T any](ctx context.Context, c *Conn, op func() (T, error)) (T, error) {
	var result T
	err := c.Retry(ctx, func() (err error) {
		result, err = op()
		return err
	})
	return result, err
}

// Observe reports whether err is transient, and logs when an outage begins and ends.
func (c *Conn) Observe(err error) bool {
	o := &c.outage
	o.mu.Lock()
	defer o.mu.Unlock()
	if !IsTransient(err) {
		// A Redis that refuses only writes answers reads in between, and is not back yet.
		stillRefusing := o.said != unreachableMessage && time.Since(o.lastSeen) < 2*c.Timings.Beat
		if o.said != "" && stillRefusing {
			return false
		}
		if o.said != "" {
			c.Log.Info("Redis is back", "after", o.lastSeen.Sub(o.began).Round(time.Second))
		}
		o.began, o.said = time.Time{}, ""
		return false
	}

	o.lastSeen = time.Now()
	if o.began.IsZero() {
		o.began = o.lastSeen
	}
	if cause, refused := causeOf(err); refused {
		if o.said != cause.name {
			o.said = cause.name
			c.Log.Warn(cause.name+"; waiting: "+cause.advice, "redis", c.Addr)
		}
	} else if o.said == "" && time.Since(o.began) > c.Timings.Beat {
		o.said = unreachableMessage
		c.Log.Warn(unreachableMessage, "redis", c.Addr, "error", err)
	}
	return true
}

const unreachableMessage = "Redis is unreachable; waiting for it"

// SinceOutage returns how long Redis has been answering.
func (c *Conn) SinceOutage() time.Duration {
	c.outage.mu.Lock()
	defer c.outage.mu.Unlock()
	return time.Since(c.outage.lastSeen)
}
