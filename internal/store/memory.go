package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Memory is what Redis tells of its memory. Fields are zero where it does not.
type Memory struct {
	Used, Limit int64
	Policy      string
}

// entrySize is about what Redis spends on one cache entry.
const entrySize = 180

// Memory asks INFO, or else CONFIG. A server may forbid both.
func (s *Store) Memory(ctx context.Context) (m Memory, err error) {
	if !s.noInfo.Load() {
		info, err := s.info(ctx, "memory")
		if unreachable(err) {
			return m, err
		}
		s.noInfo.Store(err != nil)
		m = Memory{number(info["used_memory"]) - number(info["mem_not_counted_for_evict"]), number(info["maxmemory"]), info["maxmemory_policy"]}
	}
	if s.noInfo.Load() && !s.noConfig.Load() {
		settings, err := s.rdb.ConfigGet(ctx, "maxmemory*").Result()
		if unreachable(err) {
			return m, err
		}
		s.noConfig.Store(err != nil)
		if m = (Memory{Limit: number(settings["maxmemory"]), Policy: settings["maxmemory-policy"]}); m.Limit > 0 {
			m.Used = s.estimateUsed(ctx)
		}
	}
	s.limited.Store(m.Limit > 0)
	return m, nil
}

// estimateUsed counts what snakeq can see without INFO: keys, tasks and rows.
func (s *Store) estimateUsed(ctx context.Context) int64 {
	used := 2<<20 + s.rdb.DBSize(ctx).Val()*entrySize
	batches, _ := s.Batches(ctx) // an estimate may fall short
	for _, b := range batches {
		used += b.Backlog*5/4 + int64(b.Done)*50
	}
	return used
}

// Unsafe returns an error if Redis may silently evict tasks.
func (m Memory) Unsafe() error {
	if m.Limit > 0 && strings.HasPrefix(m.Policy, "allkeys-") {
		return refusal(fmt.Sprintf("Redis has a memory limit and the policy %s, so it could silently drop tasks\n"+
			"set its maxmemory-policy to noeviction", m.Policy))
	}
	return nil
}

// CheckEviction refuses a Redis that may evict tasks, and warns of one that may evict finished batches.
func (s *Store) CheckEviction(ctx context.Context) error {
	var m Memory
	err := s.Persist(ctx, func() (err error) {
		m, err = s.Memory(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if m.Limit > 0 && strings.HasPrefix(m.Policy, "volatile-") {
		s.log.Warn("Redis may evict finished batches when it is full; noeviction is safer", "policy", m.Policy)
	}
	return m.Unsafe()
}

func (s *Store) info(ctx context.Context, section string) (map[string]string, error) {
	text, err := s.rdb.Info(ctx, section).Result()
	fields := map[string]string{}
	for line := range strings.SplitSeq(text, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = value
	}
	// The embedded store words this refusal without an error code.
	if err != nil && mentions(err, "not supported") {
		err = refusal(err.Error())
	}
	return fields, err
}

// number reads a field that is absent when it is zero.
func number(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}
