package enqueue

import (
	"cmp"
	"context"
	"fmt"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Health returns an error unless Redis answers, takes writes, and will not evict tasks.
func (c *Client) Health(ctx context.Context) error {
	memory, err := c.conn.CheckUsable(ctx)
	if err != nil {
		return err
	}
	c.conn.SayIfHidden(memory)
	if err := c.conn.ProbeWrite(ctx); redisconn.IsFull(err) {
		return fmt.Errorf("cannot use Redis at %s: %w", c.conn.Addr, err)
	}
	return nil
}

// CacheStats describe the cache.
type CacheStats struct {
	Entries int
	// RedisUsed and RedisLimit are in bytes, and 0 where Redis does not tell them. Those of a
	// Cluster are the sums over its masters, and it has no limit unless each of them has one.
	RedisUsed, RedisLimit int64
	// Failed and Full are the sums of [Status.CacheFailed] and [Status.CacheFull] over the stored batches.
	Failed, Full int
	// Warning is empty unless the cache has stopped growing, fails, or has failed a stored batch.
	Warning string
}

// CacheStats counts the cache's entries, which takes a pass over all of Redis's keys.
func (c *Client) CacheStats(ctx context.Context) (CacheStats, error) {
	entries, countErr := c.cache().Count(ctx)
	reading, readingErr := c.gauge.Read(ctx, cacheHasRoom)
	total, memoryErr := c.conn.TotalMemory(ctx)
	batches, listErr := c.ledger.Batches(ctx)
	if err := cmp.Or(countErr, readingErr, memoryErr, listErr); err != nil {
		return CacheStats{}, err
	}
	stats := CacheStats{Entries: entries, RedisUsed: cmp.Or(total.Used, reading.Used), RedisLimit: total.Limit}
	for _, b := range batches {
		stats.Failed += b.CacheFailed
		stats.Full += b.CacheFull
	}
	switch err := c.cache().Lookup(ctx, []task.Answer{{}}, false); {
	case err != nil:
		stats.Warning = "the cache fails: " + err.Error()
	case !cacheHasRoom(reading):
		stats.Warning = "the cache has stopped growing, at half of Redis's memory limit"
	case stats.Failed > 0:
		stats.Warning = "the cache has failed for some grids; the workers' logs say why"
	case stats.Full > 0:
		stats.Warning = "the cache stopped growing for a while, at half of Redis's memory limit"
	}
	return stats, nil
}

func cacheHasRoom(r room.Reading) bool { return r.FitsCache(chunkGrids * room.KeySize) }

// ClearCache deletes the cached answers, and returns how many there were. Batches keep their rows.
func (c *Client) ClearCache(ctx context.Context) (int, error) { return c.cache().Clear(ctx) }
