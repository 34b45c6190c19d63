package cache

import (
	"context"
	"encoding/hex"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/grid"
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
}

// Lookup implements Cache.
func (r Redis) Lookup(ctx context.Context, answers []task.Answer, paths bool) error {
	if len(answers) == 0 {
		return nil
	}
	c := newCommand()
	defer commands.Put(c)
	for i := range answers {
		c.addKey(&answers[i].Hash)
	}
	cmd := redis.NewStringSliceCmd(ctx, c.finish("mget")...)
	if err := r.Conn.Process(ctx, cmd); err != nil {
		return err
	}
	for i, entry := range cmd.Val() {
		if entry != "" {
			answers[i].UseEntry(entry, paths)
		}
	}
	return nil
}

// Remember implements Cache.
func (r Redis) Remember(ctx context.Context, answers []task.Answer) error {
	c := newCommand()
	defer commands.Put(c)
	for i := range answers {
		if a := &answers[i]; !a.Cached {
			c.addKey(&a.Hash)
			c.endWord(a.AppendEntry(c.text))
		}
	}
	entries := len(c.ends) / 2
	if entries == 0 {
		return nil
	}
	hasRoom, err := r.HasRoom(ctx, int64(len(c.text)+entries*keyOverhead))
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

func (r Redis) set(ctx context.Context, c *command) error {
	args := c.finish("mset")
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
func (r Redis) Count(ctx context.Context) (entries int, _ error) {
	err := r.Conn.ScanPrefix(ctx, keyPrefix, func(keys []string) error {
		entries += len(keys)
		return nil
	})
	return entries, err
}

// Clear deletes the entries, and returns how many there were.
func (r Redis) Clear(ctx context.Context) (removed int, _ error) {
	err := r.Conn.ScanPrefix(ctx, keyPrefix, func(keys []string) error {
		n, err := r.Conn.Del(ctx, keys...).Result()
		removed += int(n)
		return err
	})
	return removed, err
}

// A command is reusable memory for the words of one MGET or MSET.
type command struct {
	text  []byte
	ends  []int // of each word in text
	words []string
	args  []any // as go-redis takes them
}

var commands = sync.Pool{New: func() any { return new(command) }}

func newCommand() *command {
	c := commands.Get().(*command)
	c.text, c.ends = c.text[:0], c.ends[:0]
	return c
}

// endWord takes c.text with one more word appended.
func (c *command) endWord(text []byte) {
	c.text = text
	c.ends = append(c.ends, len(text))
}

func (c *command) addKey(h *grid.Hash) {
	c.endWord(hex.AppendEncode(append(c.text, keyPrefix...), h[:]))
}

// finish returns the words as arguments. They are pointers into one string,
// since putting a string itself in an interface would allocate for each.
func (c *command) finish(name string) []any {
	text, start := string(c.text), 0
	c.words = c.words[:0]
	for _, end := range c.ends {
		c.words = append(c.words, text[start:end])
		start = end
	}
	c.args = append(c.args[:0], name)
	for i := range c.words {
		c.args = append(c.args, &c.words[i])
	}
	return c.args
}
