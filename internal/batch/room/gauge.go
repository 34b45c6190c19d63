package room

import (
	"context"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/task"
)

// KeySize is about what Redis spends on one small key, such as a cache entry.
const KeySize = 180

// A Gauge takes readings. It is safe for concurrent use.
type Gauge struct {
	conn   *redisconn.Conn
	ledger *ledger.Ledger

	mu       sync.Mutex
	debts    Debts
	staleAt  time.Time
	debtsErr error
}

// NewGauge returns a gauge of conn's Redis.
func NewGauge(conn *redisconn.Conn, l *ledger.Ledger) *Gauge { return &Gauge{conn: conn, ledger: l} }

// Read takes a reading. Without a memory limit it has no debts.
func (g *Gauge) Read(ctx context.Context) (Reading, error) { return g.read(ctx, g.readDebts) }

// Recent is Read with debts that may be a moment old. It is for every task of a worker,
// and asks Redis nothing unless that had a limit when it was last asked.
func (g *Gauge) Recent(ctx context.Context) (Reading, error) {
	if !g.conn.HasLimit() {
		return Reading{}, nil
	}
	return g.read(ctx, g.recentDebts)
}

func (g *Gauge) read(ctx context.Context, debts func(context.Context) (Debts, error)) (r Reading, err error) {
	if !g.conn.HasLimit() {
		if r.Memory, err = g.conn.Memory(ctx); err != nil || r.Limit == 0 {
			return r, err
		}
	}
	// In this order, rows that are committed in between are counted twice rather than not at all.
	if r.Debts, err = debts(ctx); err != nil {
		return r, err
	}
	if r.Memory, err = g.conn.Memory(ctx); err != nil {
		return r, err
	}
	if r.Limit > 0 && r.Used == 0 {
		r.Used, err = g.estimateUsed(ctx)
	}
	return r, err
}

func (g *Gauge) readDebts(ctx context.Context) (Debts, error) {
	batches, err := g.ledger.Unfinished(ctx, ledger.Formats...)
	var d Debts
	for _, b := range batches {
		change := allocated(b.Owed) - b.Backlog
		d.Growth += max(change, 0)
		if b.Runnable() {
			d.Backlog += b.Backlog
			d.Freed += max(allocated(b.Backlog-b.Owed), 0)
		}
	}
	return d, err
}

func (g *Gauge) recentDebts(ctx context.Context) (Debts, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if start := time.Now(); start.After(g.staleAt) || g.debtsErr != nil {
		g.debts, g.debtsErr = g.readDebts(ctx)
		// However many batches there are, reading them takes a tenth of the time at most.
		g.staleAt = start.Add(max(50*time.Millisecond, 10*time.Since(start)))
	}
	return g.debts, g.debtsErr
}

// estimateUsed counts what snakeq can see without INFO: keys, tasks and rows.
func (g *Gauge) estimateUsed(ctx context.Context) (int64, error) {
	const emptyServer = 2 << 20
	used := emptyServer + g.conn.MostKeys(ctx)*KeySize
	batches, err := g.ledger.Batches(ctx)
	for _, b := range batches {
		used += allocated(b.Backlog)
		if !b.Drained {
			used += allocated(int64(b.Done) * task.AnswerSize)
		}
	}
	return used, err
}
