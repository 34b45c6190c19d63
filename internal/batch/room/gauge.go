package room

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// KeySize is about what Redis spends on one small key, such as a cache entry.
const KeySize = 180

// The sum of these two keys is an upper bound on Reserved.Growth, which spares most readings a look at
// every unfinished batch. Each admission raises the first, and each exact count sets the second.
// That one lapses, since an enqueuer may die between an admission and its raise.
const addedKey, baseKey = "snakeq:v1:{reserved}:added", "snakeq:v1:{reserved}:base"

// shortWhile is how old the figures of a worker's reading may be.
const shortWhile = 50 * time.Millisecond

// A Gauge takes readings. It is safe for concurrent use.
type Gauge struct {
	conn   *redisconn.Conn
	ledger *ledger.Ledger

	refused atomic.Bool // see NoteFull

	mu    sync.Mutex
	bound bound
	count count
}

// A bound is the two keys at one moment.
type bound struct {
	added, growth int64
	isKnown       bool
	at            time.Time
}

// A count is what the unfinished batches had reserved, when addedKey had a value.
type count struct {
	Reserved
	added   int64
	staleAt time.Time
}

// NewGauge returns a gauge of conn's Redis.
func NewGauge(conn *redisconn.Conn, l *ledger.Ledger) *Gauge { return &Gauge{conn: conn, ledger: l} }

// Read takes a reading. Without a memory limit, nothing is reserved. If hasRoom holds even for
// the most that may be reserved, that is the reading, and no batch has been looked at.
func (g *Gauge) Read(ctx context.Context, hasRoom func(Reading) bool) (Reading, error) {
	if !g.conn.HasLimit() {
		if memory, err := g.conn.Memory(ctx); err != nil || memory.Limit == 0 {
			return Reading{Memory: memory}, err
		}
	}
	return g.read(ctx, 0, hasRoom)
}

// recent is Read for every task of a worker. Its figures may be a moment old, and it asks
// Redis nothing unless that had a limit when it was last asked.
func (g *Gauge) recent(ctx context.Context, hasRoom func(Reading) bool) (Reading, error) {
	if g.refused.Load() {
		if redisconn.IsFull(g.conn.ProbeWrite(ctx)) {
			return full, nil
		}
		g.refused.Store(false)
	}
	if !g.conn.HasLimit() {
		return Reading{}, nil
	}
	return g.read(ctx, shortWhile, func(r Reading) bool { return hasRoom(r) || !hasRoom(Reading{Memory: r.Memory}) })
}

// full is a reading in which nothing fits.
var full = Reading{Memory: redisconn.Memory{Used: 1, Limit: 1}}

// NoteFull is for a Redis that has refused a write although it seemed to have room, as one does that hides its limit.
// A worker then finds no room until it takes writes again.
func (g *Gauge) NoteFull() { g.refused.Store(true) }

// ForPage takes a recent reading for a page.
func (g *Gauge) ForPage(ctx context.Context, p Page) (Reading, error) {
	return g.recent(ctx, func(r Reading) bool { return r.FitsPage(p) })
}

// FitsCache reports whether the cache may grow by so many bytes, by a recent reading.
func (g *Gauge) FitsCache(ctx context.Context, bytes int64) (bool, error) {
	r, err := g.recent(ctx, func(r Reading) bool { return r.FitsCache(bytes) })
	return r.FitsCache(bytes), err
}

// read looks at the memory last, so that rows that are committed in between are counted twice rather than not at all.
func (g *Gauge) read(ctx context.Context, maxAge time.Duration, isDecided func(Reading) bool) (r Reading, err error) {
	b, err := g.readBound(ctx, maxAge)
	if err != nil {
		return r, err
	}
	if b.isKnown {
		if r.Memory, err = g.conn.Memory(ctx); err != nil {
			return r, err
		}
		r.Reserved = Reserved{Growth: b.growth, Backlog: r.Used}
		if r.Used > 0 && isDecided(r) {
			return r, nil
		}
	}
	if r.Reserved, err = g.recentCount(ctx, b); err != nil {
		return r, err
	}
	if r.Memory, err = g.conn.Memory(ctx); err == nil && r.Limit > 0 && r.Used == 0 {
		r.Used, err = g.estimateUsed(ctx)
	}
	return r, err
}

func (g *Gauge) readBound(ctx context.Context, maxAge time.Duration) (bound, error) {
	g.mu.Lock()
	b := g.bound
	g.mu.Unlock()
	if time.Since(b.at) < maxAge {
		return b, nil
	}
	values := redis.NewStringSliceCmd(ctx, "mget", addedKey, baseKey)
	if err := g.conn.Process(ctx, values); err != nil {
		return b, err
	}
	added, base := redisconn.Number(values.Val()[0]), values.Val()[1]
	b = bound{added: added, growth: added + redisconn.Number(base), at: time.Now()}
	b.isKnown = base != "" && b.growth >= 0
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bound = b
	return b, nil
}

// recentCount adds what has been admitted since the last count. However many batches there are, counting takes a tenth of the time at most.
func (g *Gauge) recentCount(ctx context.Context, b bound) (Reserved, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().After(g.count.staleAt) {
		if _, err := g.recount(ctx, b); err != nil {
			return Reserved{}, err
		}
	}
	reserved := g.count.Reserved
	reserved.Growth += max(b.added-g.count.added, 0)
	return reserved, nil
}

// Unfinished lists the unfinished batches for a sweep, and makes a count of them on the way.
func (g *Gauge) Unfinished(ctx context.Context) ([]*ledger.Batch, error) {
	if !g.conn.HasLimit() {
		return g.ledger.Unfinished(ctx)
	}
	b, err := g.readBound(ctx, 0)
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.recount(ctx, b)
}

// recount needs the lock, and a bound that was read before.
func (g *Gauge) recount(ctx context.Context, before bound) ([]*ledger.Batch, error) {
	start := time.Now()
	batches, err := g.ledger.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	g.count = count{added: before.added, staleAt: start.Add(max(shortWhile, 10*time.Since(start)))}
	for _, b := range batches {
		g.count.Growth += growth(b.Backlog, b.Owed)
		if b.Runnable() && !b.NeedsRoom() { // tasks that need room free none
			g.count.Backlog += b.Backlog
			g.count.Freed += max(allocated(b.Backlog-b.Owed), 0)
		}
	}
	// A full Redis refuses this, and so may one whose user only reads. The old bound then still holds.
	g.conn.Set(ctx, baseKey, g.count.Growth-before.added, g.conn.Timings.Patience)
	return batches, nil
}

// growth is how much more memory is in use once grids have become rows.
func growth(grids, rows int64) int64 { return max(allocated(rows)-grids, 0) }

// Reserve raises the bound, after tasks have or may have been admitted, and before their enqueuer unlocks.
func (g *Gauge) Reserve(ctx context.Context, tasks []task.Packed) {
	var bytes int64
	for _, t := range tasks {
		bytes += growth(int64(len(t.Data)), int64(t.RowsSize))
	}
	if bytes > 0 && g.conn.HasLimit() && g.conn.IncrBy(ctx, addedKey, bytes).Err() != nil {
		g.conn.Del(ctx, baseKey) // if this fails too, the next sweep mends the bound
	}
}

// estimateUsed counts what snakeq can see without INFO: keys, tasks and rows.
func (g *Gauge) estimateUsed(ctx context.Context) (int64, error) {
	const emptyServer = 2 << 20
	used := emptyServer + g.conn.MostKeys(ctx)*KeySize
	batches, err := g.ledger.Batches(ctx)
	for _, b := range batches {
		used += allocated(b.Backlog)
		if !b.Drained && b.Pages > 0 {
			used += allocated(int64(b.Done) * task.AnswerSize)
		}
	}
	return used, err
}
