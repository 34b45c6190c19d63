package redisconn

import (
	"context"
	"fmt"
)

// probeKey never exists.
const probeKey = "snakeq:v1:probe"

// ProbeWrite returns the error that a write would get now, on any master. It writes nothing.
func (c *Conn) ProbeWrite(ctx context.Context) error {
	return onEach(c.masters(), func(_ int, m *master) error { return c.SetXX(ctx, m.probe, "", 0).Err() })
}

// CheckUsable refuses a server that takes no writes or may evict tasks, and warns of one
// that may evict finished batches. A full Redis is usable, since its users wait for room.
func (c *Conn) CheckUsable(ctx context.Context) (Memory, error) {
	var refused error
	m, err := Fetch(ctx, c, func() (Memory, error) {
		refused = c.ProbeWrite(ctx)
		if IsAway(refused) {
			return Memory{}, refused
		}
		return c.Memory(ctx)
	})
	if err != nil {
		return m, err
	}
	// A user may be denied this key, and still be allowed those that it needs.
	if refused != nil && !IsFull(refused) && !IsDenied(refused) {
		return m, fmt.Errorf("cannot use Redis at %s: %w", c.Addr, refused)
	}
	if m.evictsBatches() {
		c.Log.Warn("Redis may evict finished batches when it is full; noeviction is safer", "policy", m.Policy)
	}
	return m, m.Unsafe()
}

// SayIfHidden tells that the memory limit could not be checked.
func (c *Conn) SayIfHidden(m Memory) {
	if m.Hidden {
		c.Log.Info("Redis does not tell its memory limit, so neither that nor its eviction policy is checked")
	}
}
