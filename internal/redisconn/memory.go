package redisconn

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Memory is what Redis tells of its memory. Fields are zero where it does not.
type Memory struct {
	Used, Limit int64
	// Buffers is the part of Used that connections hold, and soon give back.
	Buffers int64
	Policy  string
	// Hidden means that Redis does not tell whether it has a limit.
	Hidden bool
}

// Memory asks INFO, and CONFIG for what that leaves out. A server may forbid both.
func (c *Conn) Memory(ctx context.Context) (Memory, error) {
	var info map[string]string
	if !c.noInfo.Load() {
		var err error
		info, err = c.info(ctx, "memory")
		if Passes(err) || ctx.Err() != nil {
			return Memory{}, orContext(ctx, err)
		}
		c.noInfo.Store(err != nil)
	}
	m := Memory{
		Used:    Number(info["used_memory"]) - Number(info["mem_not_counted_for_evict"]),
		Buffers: Number(info["mem_clients_normal"]),
		Policy:  info["maxmemory_policy"],
	}
	limit := info["maxmemory"]
	if limit == "" && !c.noConfig.Load() {
		settings, err := c.ConfigGet(ctx, "maxmemory*").Result()
		if Passes(err) || ctx.Err() != nil {
			return Memory{}, orContext(ctx, err)
		}
		c.noConfig.Store(err != nil)
		limit = settings["maxmemory"]
		if policy := settings["maxmemory-policy"]; policy != "" {
			m.Policy = policy
		}
	}
	m.Limit, m.Hidden = Number(limit), limit == ""
	c.limited.Store(m.Limit > 0)
	return m, nil
}

func orContext(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// HasLimit reports whether Redis had a memory limit when it was last asked.
func (c *Conn) HasLimit() bool { return c.limited.Load() }

// Unsafe returns an error if Redis may silently evict tasks.
func (m Memory) Unsafe() error {
	if m.Limit > 0 && strings.HasPrefix(m.Policy, "allkeys-") {
		return fmt.Errorf("Redis has a memory limit and the policy %s, so it could silently drop tasks\n"+
			"set its maxmemory-policy to noeviction", m.Policy)
	}
	return nil
}

// Uptime returns how long Redis has run, if it tells.
func (c *Conn) Uptime(ctx context.Context) (_ time.Duration, known bool) {
	info, err := c.info(ctx, "server")
	seconds, known := info["uptime_in_seconds"]
	return time.Duration(Number(seconds)) * time.Second, known && err == nil
}

func (c *Conn) info(ctx context.Context, section string) (map[string]string, error) {
	text, err := c.Info(ctx, section).Result()
	fields := map[string]string{}
	for line := range strings.SplitSeq(text, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = value
	}
	return fields, err
}
