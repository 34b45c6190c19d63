package redisconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// Memory is what Redis tells of its memory. Fields are zero where it does not.
type Memory struct {
	Used, Limit int64
	// Buffers is the part of Used that connections hold, and soon give back.
	Buffers int64
	Policy  string
	// Hidden means that Redis does not tell whether it has a limit.
	Hidden bool

	master string // that has the Policy, in a Cluster
}

// Memory is that of the one Redis. Of a Cluster, it has the lowest limit and the highest share in
// use of any master, so what fits here fits on each of them. The policy is the least safe.
func (c *Conn) Memory(ctx context.Context) (Memory, error) {
	all, err := c.memoryOfMasters(ctx)
	if err != nil {
		return Memory{}, err
	}
	m := tightest(all)
	c.limited.Store(m.Limit > 0)
	return m, nil
}

func tightest(all []Memory) Memory {
	hidden := slices.ContainsFunc(all, func(m Memory) bool { return m.Hidden })
	limited := slices.DeleteFunc(slices.Clone(all), func(m Memory) bool { return m.Limit == 0 })
	if len(limited) == 0 {
		m := slices.MaxFunc(all, func(a, b Memory) int { return cmp.Compare(a.Used, b.Used) })
		m.Hidden = hidden
		return m
	}
	m := slices.MaxFunc(limited, func(a, b Memory) int { return cmp.Compare(a.share(), b.share()) })
	m.Hidden = hidden
	for _, other := range limited {
		if other.Limit < m.Limit {
			m.Used, m.Limit = int64(m.share()*float64(other.Limit)), other.Limit
		}
		if other.evictsTasks() || other.evictsBatches() && !m.evictsTasks() {
			m.Policy, m.master = other.Policy, other.master
		}
	}
	return m
}

func (m Memory) share() float64 { return float64(m.Used) / float64(m.Limit) }

func (m Memory) evictsTasks() bool { return m.Limit > 0 && strings.HasPrefix(m.Policy, "allkeys-") }

func (m Memory) evictsBatches() bool { return m.Limit > 0 && strings.HasPrefix(m.Policy, "volatile-") }

// TotalMemory adds up the masters' use and limits. It has a limit only if each of them has one.
func (c *Conn) TotalMemory(ctx context.Context) (Memory, error) {
	all, err := c.memoryOfMasters(ctx)
	if err != nil {
		return Memory{}, err
	}
	var total Memory
	for _, m := range all {
		total.Used += m.Used
		total.Limit += m.Limit
	}
	if slices.ContainsFunc(all, func(m Memory) bool { return m.Limit == 0 }) {
		total.Limit = 0
	}
	return total, nil
}

func (c *Conn) memoryOfMasters(ctx context.Context) ([]Memory, error) {
	masters := c.masters()
	all := make([]Memory, len(masters))
	return all, onEach(masters, func(i int, m *master) (err error) {
		all[i], err = c.memoryOf(ctx, m)
		return err
	})
}

// memoryOf asks INFO, and CONFIG for what that leaves out. A server may forbid both.
func (c *Conn) memoryOf(ctx context.Context, server *master) (Memory, error) {
	var info map[string]string
	if !c.noInfo.Load() {
		var err error
		info, err = readInfo(ctx, server, "memory")
		if err != nil && !isDenial(err) {
			return Memory{}, orContext(ctx, err)
		}
		c.noInfo.Store(err != nil)
	}
	m := Memory{
		Used:    Number(info["used_memory"]) - Number(info["mem_not_counted_for_evict"]),
		Buffers: Number(info["mem_clients_normal"]),
		Policy:  info["maxmemory_policy"],
		master:  server.addr,
	}
	limit := info["maxmemory"]
	if limit == "" && !c.noConfig.Load() {
		settings, err := server.ConfigGet(ctx, "maxmemory*").Result()
		if err != nil && !isDenial(err) {
			return Memory{}, orContext(ctx, err)
		}
		c.noConfig.Store(err != nil)
		limit = settings["maxmemory"]
		if policy := settings["maxmemory-policy"]; policy != "" {
			m.Policy = policy
		}
	}
	m.Limit, m.Hidden = Number(limit), limit == ""
	return m, nil
}

// isDenial reports whether the server itself has refused a command, and would do so again.
func isDenial(err error) bool { return errors.As(err, new(redis.Error)) && !IsTransient(err) }

// MostKeys returns how many keys the master with the most of them has. One that does not tell has none.
func (c *Conn) MostKeys(ctx context.Context) (most int64) {
	for _, m := range c.masters() {
		most = max(most, m.DBSize(ctx).Val())
	}
	return most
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
	if !m.evictsTasks() {
		return nil
	}
	server := "Redis"
	if m.master != "" {
		server = "the master " + m.master
	}
	return fault.Mark(fmt.Errorf("%s has a memory limit and the policy %s, so it could silently drop tasks; "+
		"set its maxmemory-policy to noeviction", server, m.Policy), ErrRefused)
}

// StartedWithin reports whether a master says that it has run for less than d.
func (c *Conn) StartedWithin(ctx context.Context, d time.Duration) bool {
	return slices.ContainsFunc(c.masters(), func(m master) bool {
		info, err := readInfo(ctx, m, "server")
		seconds, known := info["uptime_in_seconds"]
		return err == nil && known && time.Duration(Number(seconds))*time.Second < d
	})
}

func readInfo(ctx context.Context, server redis.Cmdable, section string) (map[string]string, error) {
	text, err := server.Info(ctx, section).Result()
	fields := map[string]string{}
	for line := range strings.SplitSeq(text, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = value
	}
	return fields, err
}
