package cache

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// keyOverhead is about what Redis spends on an entry beyond its key and value.
const keyOverhead = 90

// Redis is the cache that a fleet shares.
type Redis struct {
	Conn *redisconn.Conn
	// TTL is how long new entries are kept; 0 is for ever.
	TTL time.Duration
	// HasRoom reports whether the cache may grow by so many bytes. Only Remember needs it.
	HasRoom func(ctx context.Context, bytes int64) (bool, error)

	expectsMisses atomic.Bool
	hasSlots      atomic.Bool // it looks like one server, but is sharded
}

// Lookup implements Cache.
func (r *Redis) Lookup(ctx context.Context, answers []task.Answer, paths bool) error {
	if len(answers) == 0 {
		return nil
	}
	c := newCommand()
	defer commands.Put(c)
	for i := range answers {
		c.addKey(&answers[i].Hash)
	}
	entries, err := r.get(ctx, c)
	if err != nil {
		return err
	}
	found := 0
	for i, entry := range entries {
		if entry != "" {
			answers[i].UseEntry(entry, paths)
			found++
		}
	}
	if len(answers) >= minOffer {
		r.expectsMisses.Store(isRare(found, len(answers)/r.groupSize()))
	}
	return nil
}

// get returns the entry of each key, or "". In a Cluster, nearly every key has a slot of its own, and needs a command.
func (r *Redis) get(ctx context.Context, c *command) ([]string, error) {
	if !r.Conn.IsCluster() {
		cmd := redis.NewStringSliceCmd(ctx, c.finish("mget", len(c.ends))[0]...)
		err := r.Conn.Process(ctx, cmd)
		return cmd.Val(), err
	}
	// Unlike GET, MGET gives no error for a key that is missing or of another type.
	cmds, err := pipeline(ctx, r.Conn, c.finish("mget", 1), redis.NewStringSliceCmd)
	if err != nil {
		return nil, err
	}
	entries := make([]string, len(cmds))
	for i, cmd := range cmds {
		entries[i] = cmd.Val()[0]
	}
	return entries, nil
}

// pipeline runs commands in one round trip, and returns the first error.
func pipeline[C redis.Cmder](ctx context.Context, conn *redisconn.Conn, commands [][]any, newCmd func(context.Context, ...any) C) ([]C, error) {
	pipe := conn.Pipeline()
	cmds := make([]C, len(commands))
	for i, args := range commands {
		cmds[i] = newCmd(ctx, args...)
		_ = pipe.Process(ctx, cmds[i]) // this only queues it
	}
	_, err := pipe.Exec(ctx)
	return cmds, err
}

// Remember implements Cache.
func (r *Redis) Remember(ctx context.Context, answers []task.Answer) error {
	c := newCommand()
	defer commands.Put(c)
	for i := range answers {
		if a := &answers[i]; !a.Cached {
			c.addEntry(a)
		}
	}
	if len(c.ends) == 0 {
		return nil
	}
	hasRoom, err := r.HasRoom(ctx, c.memory())
	if err != nil {
		return err
	}
	if !hasRoom {
		return ErrFull
	}
	err = r.set(ctx, c)
	if redisconn.IsFull(err) {
		return ErrFull
	}
	return err
}

func (r *Redis) set(ctx context.Context, c *command) error {
	args := c.finish("mset", len(c.ends))[0]
	if r.TTL == 0 && !r.Conn.IsCluster() {
		return r.Conn.Do(ctx, args...).Err()
	}
	pipe := r.Conn.Pipeline()
	for i := 0; i < len(c.words); i += 2 {
		pipe.Set(ctx, c.words[i], c.words[i+1], r.TTL)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// Count counts the entries. The count is exact while nothing writes.
func (r *Redis) Count(ctx context.Context) (entries int, _ error) {
	err := r.Conn.ScanPrefix(ctx, task.EntryPrefix, func(keys []string) error {
		entries += len(keys)
		return nil
	})
	return entries, err
}

// MinDigits is how short a hash may be for Complete.
const MinDigits = 12

// Complete returns the cached hashes that begin with each of some digits in lower case. It takes one pass over all keys.
func (r *Redis) Complete(ctx context.Context, starts []string) (map[string][]grid.Hash, error) {
	whole, byFirst := map[string][]grid.Hash{}, map[string][]string{}
	if len(starts) == 0 {
		return whole, nil
	}
	common := starts[0]
	for _, start := range starts {
		byFirst[start[:MinDigits]] = append(byFirst[start[:MinDigits]], start)
		for !strings.HasPrefix(start, common) {
			common = common[:len(common)-1]
		}
	}
	err := r.Conn.ScanPrefix(ctx, task.EntryPrefix+common, func(keys []string) error {
		for _, key := range keys {
			digits := strings.TrimPrefix(key, task.EntryPrefix)
			for _, start := range byFirst[digits[:min(len(digits), MinDigits)]] {
				// A pass may show a key twice.
				if hash, err := grid.ParseHash(digits); err == nil && strings.HasPrefix(digits, start) && !slices.Contains(whole[start], hash) {
					whole[start] = append(whole[start], hash)
				}
			}
		}
		return nil
	})
	return whole, err
}

// Clear deletes the entries, and returns how many there were.
func (r *Redis) Clear(ctx context.Context) (removed int, _ error) {
	err := r.Conn.ScanPrefix(ctx, task.EntryPrefix, func(keys []string) error {
		together := len(keys)
		if r.Conn.IsCluster() {
			together = 1
		}
		pipe := r.Conn.Pipeline()
		var counts []*redis.IntCmd
		for some := range slices.Chunk(keys, together) {
			counts = append(counts, pipe.Del(ctx, some...))
		}
		_, err := pipe.Exec(ctx)
		for _, count := range counts {
			removed += int(count.Val())
		}
		return err
	})
	return removed, err
}
