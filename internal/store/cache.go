package store

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/task"
)

// CachePrefix begins the key of every cache entry. The grid's hash follows it.
const CachePrefix = prefix + "grid:"

// A CacheBuffer is reusable memory for the commands of one chunk.
type CacheBuffer struct {
	text  []byte
	ends  []int
	words []string
	args  []any // as go-redis takes them
}

func (b *CacheBuffer) reset() { b.text, b.ends = b.text[:0], b.ends[:0] }

func (b *CacheBuffer) add(text []byte) { b.text, b.ends = text, append(b.ends, len(text)) }

func (b *CacheBuffer) addKey(h *grid.Hash) {
	b.add(hex.AppendEncode(append(b.text, CachePrefix...), h[:]))
}

// command returns the words as arguments. They are pointers into one string,
// since putting a string itself in an interface would allocate for each.
func (b *CacheBuffer) command(name string) []any {
	text, start := string(b.text), 0
	b.words, b.args = b.words[:0], append(b.args[:0], name)
	for _, end := range b.ends {
		b.words, start = append(b.words, text[start:end]), end
	}
	for i := range b.words {
		b.args = append(b.args, &b.words[i])
	}
	return b.args
}

// Lookup completes the answers whose Hash is in the cache.
func (s *Store) Lookup(ctx context.Context, b *CacheBuffer, answers []task.Answer, wantPaths bool) error {
	if len(answers) == 0 {
		return nil
	}
	b.reset()
	for i := range answers {
		b.addKey(&answers[i].Hash)
	}
	cmd := redis.NewStringSliceCmd(ctx, b.command("mget")...)
	if err := s.rdb.Process(ctx, cmd); err != nil {
		return err
	}
	for i, entry := range cmd.Val() {
		if entry != "" {
			answers[i].UseEntry(entry, wantPaths)
		}
	}
	return nil
}

// Remember caches the answers that did not come from the cache, unless that would
// take Redis past half of its memory limit. A ttl of 0 is for ever.
func (s *Store) Remember(ctx context.Context, b *CacheBuffer, answers []task.Answer, ttl time.Duration) error {
	b.reset()
	for i := range answers {
		if a := &answers[i]; !a.Cached {
			b.addKey(&a.Hash)
			b.add(a.AppendEntry(b.text))
		}
	}
	if len(b.ends) == 0 {
		return nil
	}
	if s.limited.Load() {
		m, err := s.Memory(ctx)
		if err != nil || m.Limit > 0 && m.Used+int64(len(b.text)+len(b.ends)*entrySize/4) > m.Limit/2 {
			return err
		}
	}
	args := b.command("mset")
	if ttl == 0 {
		return s.rdb.Do(ctx, args...).Err()
	}
	pipe := s.rdb.Pipeline()
	for i := 0; i < len(b.words); i += 2 {
		pipe.Set(ctx, b.words[i], b.words[i+1], ttl)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// CountCache counts the cache's entries. The count is exact while nothing writes.
func (s *Store) CountCache(ctx context.Context) (int, error) {
	return s.scanCache(ctx, func(keys []string) (int64, error) { return int64(len(keys)), nil })
}

// ClearCache deletes the cache's entries, and returns how many there were.
func (s *Store) ClearCache(ctx context.Context) (int, error) {
	return s.scanCache(ctx, func(keys []string) (int64, error) { return s.rdb.Del(ctx, keys...).Result() })
}

func (s *Store) scanCache(ctx context.Context, visit func(keys []string) (int64, error)) (total int, _ error) {
	for cursor := uint64(0); ; {
		keys, next, err := s.rdb.Scan(ctx, cursor, CachePrefix+"*", 5000).Result()
		if err == nil && len(keys) > 0 {
			var n int64
			n, err = visit(keys)
			total += int(n)
		}
		if cursor = next; cursor == 0 || err != nil {
			return total, err
		}
	}
}
