package cache

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/task"
)

// keyPrefix begins the key of every entry. The grid's hash follows it.
const keyPrefix = "snakeq:v1:grid:"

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
	cmd := redis.NewStringSliceCmd(ctx, c.finish("mget", len(answers))[0]...)
	if err := r.Conn.Process(ctx, cmd); err != nil {
		return err
	}
	found := 0
	for i, entry := range cmd.Val() {
		if entry != "" {
			answers[i].UseEntry(entry, paths)
			found++
		}
	}
	if len(answers) >= MinOffer {
		r.expectsMisses.Store(isRare(found, len(answers)/offerGroup))
	}
	return nil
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
	if r.TTL == 0 {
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
	err := r.Conn.ScanPrefix(ctx, keyPrefix, func(keys []string) error {
		entries += len(keys)
		return nil
	})
	return entries, err
}

// Clear deletes the entries, and returns how many there were.
func (r *Redis) Clear(ctx context.Context) (removed int, _ error) {
	err := r.Conn.ScanPrefix(ctx, keyPrefix, func(keys []string) error {
		n, err := r.Conn.Del(ctx, keys...).Result()
		removed += int(n)
		return err
	})
	return removed, err
}
