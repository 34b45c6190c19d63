package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// blockedShards are a worker's shards that wait for room in Redis. They must never hold every
// slot, since the shard whose rows a reader is about to free may still be in the queue.
type blockedShards struct {
	// refused means that Redis was full although it seemed to have room, as one does that hides its limit.
	refused atomic.Bool

	mu           sync.Mutex
	waiting      map[*shardTask]int // how many pages each would have to read again
	lastProgress time.Time
	warning      rate.Sometimes
}

func (c *blockedShards) noteProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastProgress = time.Now()
}

func (c *blockedShards) leave(t *shardTask) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, t)
}

// wait counts a shard as waiting, and reports whether it is the one that must give up its slot.
func (c *blockedShards) wait(t *shardTask, pagesRead int) (mustLeave bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = map[*shardTask]int{}
	}
	c.waiting[t] = pagesRead
	if time.Since(c.lastProgress) < t.conn.Timings.Beat {
		return false // a reader is making room, and will make more
	}
	c.warning.Do(func() {
		t.conn.Log.Warn(`waiting: Redis full; read the rows with "snakeq results --drain", free memory, or raise its maxmemory`, "batch", t.Batch)
	})
	for other, read := range c.waiting {
		if read < pagesRead || read == pagesRead && other.Number > t.Number {
			return false
		}
	}
	return len(c.waiting) >= t.shardSlots
}

// waitForRoom returns when a page may be committed. needed means that there is no room,
// but that a draining reader needs this page.
func (t *shardTask) waitForRoom(ctx context.Context, page, pagesRead int) (needed bool, _ error) {
	defer t.meter.Enter(meter.WaitingForRedis)()
	defer t.blocked.leave(t)
	for pause := time.Millisecond; ; pause = min(2*pause, t.conn.Timings.Beat/10) {
		hasRoom, err := redisconn.Fetch(ctx, t.conn, func() (bool, error) { return t.hasRoom(ctx) })
		if err != nil || hasRoom {
			return false, err
		}
		b, err := redisconn.Fetch(ctx, t.conn, func() (*ledger.Batch, error) { return t.ledger.Reread(ctx, t.ref) })
		switch {
		case err != nil:
			return false, err
		case b.Ended():
			return false, errClosed
		case b.Needs(ledger.PageID{Shard: t.Number, Page: page}):
			return true, nil
		case t.isStopping() || t.blocked.wait(t, pagesRead):
			return false, errNoRoom
		}
		if err := timing.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}

func (t *shardTask) hasRoom(ctx context.Context) (bool, error) {
	if t.blocked.refused.Load() {
		if redisconn.IsFull(t.conn.ProbeWrite(ctx)) {
			return false, nil
		}
		t.blocked.refused.Store(false)
	}
	return t.gauge.Fits(ctx, func(r room.Reading) bool { return r.FitsPage(t.PageBytes) })
}
