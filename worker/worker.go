// Package worker takes chunks of grids from Redis, solves them, and commits
// their rows. Any number of workers may run, anywhere, and die at any time.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/fleet"
	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/queue"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/room"
	"github.com/snakeq/snakeq/internal/solve"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// Redis is [github.com/snakeq/snakeq/config.Redis], for programs that read no settings.
type Redis = redisconn.Redis

// Options configure a worker. The zero value is the default.
type Options struct {
	// Redis is the server to work for. Default: localhost:6379.
	Redis Redis
	// Concurrency is how many tasks are held at once. At most one is solved per core.
	// Default: two per core plus four, and more on a slow link to Redis.
	Concurrency int
	// CacheTTL is how long new cache entries are kept. Default: for ever.
	CacheTTL time.Duration
	// Logger gets the worker's log. Default: none.
	Logger *slog.Logger
	// OnChunk is called, from any goroutine, for each chunk that this worker committed.
	OnChunk func(Chunk)
}

// A Chunk describes one committed task.
type Chunk struct {
	Outcomes        map[solver.Outcome]int
	Cached, Invalid int
	Duration        time.Duration
	// CacheFailed and CacheFull count the grids that were solved while the cache failed, or had no room.
	CacheFailed, CacheFull int
}

// A worker is what the tasks of one process share.
type worker struct {
	opts   Options
	conn   *redisconn.Conn
	ledger *ledger.Ledger
	gauge  *room.Gauge
	cache  cache.Cache
	engine *solve.Engine
	claims claims
}

// Run works until ctx ends, then finishes the chunks that it holds and returns nil.
// It returns an error if Redis is unreachable, unsafe or takes no writes at the start.
// Later outages are waited out.
func Run(ctx context.Context, opts Options) error {
	if opts.Concurrency < 0 || opts.CacheTTL < 0 {
		return errors.New("worker: Concurrency and CacheTTL must not be negative")
	}
	conn, err := redisconn.Open(ctx, opts.Redis, opts.Logger)
	if err != nil {
		return err
	}
	defer conn.Close()
	memory, err := conn.CheckUsable(ctx)
	if err != nil {
		return err
	}
	conn.SayIfHidden(memory)

	tasks := queue.New(conn)
	w := &worker{opts: opts, conn: conn, ledger: ledger.New(conn, tasks), engine: solve.NewEngine(conn.Log)}
	w.gauge = room.NewGauge(conn, w.ledger)
	w.cache = cache.Redis{Conn: conn, TTL: opts.CacheTTL, HasRoom: w.cacheHasRoom}
	w.serve(ctx, fleet.New(conn, tasks, w.ledger), tasks.NewPool(w.chunkPool()))
	return nil
}

func (w *worker) chunkPool() queue.PoolOptions {
	pool := queue.PoolOptions{Kind: queue.Chunks, Handle: w.claiming(w.doChunk), Slots: w.opts.Concurrency}
	if pool.Slots == 0 {
		pool.SlotsPerServer = 4
		pool.Slots = 2*runtime.GOMAXPROCS(0) + pool.SlotsPerServer
	}
	return pool
}

func (w *worker) serve(ctx context.Context, f *fleet.Fleet, pools ...*queue.Pool) {
	me := fleet.Worker{ID: strings.ToLower(rand.Text()[:8]), PID: os.Getpid(), Started: time.Now()}
	me.Host, _ = os.Hostname() // it is only shown
	describe := func() fleet.Worker {
		now := me
		now.Tasks, now.Grids = w.claims.snapshot()
		now.Concurrency = pools[0].Slots()
		return now
	}

	// The work outlives ctx, so that chunks in hand are finished and stay claimed.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	var beating, serving sync.WaitGroup
	beating.Go(func() { f.Heartbeat(working, describe) })
	for _, pool := range pools {
		serving.Go(func() { pool.Run(ctx, working) })
	}
	w.conn.Log.Info("worker started", "worker", me.ID, "redis", w.conn.Addr, "concurrency", describe().Concurrency)
	serving.Wait()
	stopWork()
	w.claims.wait()
	beating.Wait()
	w.conn.Log.Info("worker stopped", "worker", me.ID, "grids", describe().Grids)
}

// claiming returns a handler that claims its task while do runs, and logs its failure.
func (w *worker) claiming(do func(ctx context.Context, payload []byte) error) queue.Handler {
	return func(ctx context.Context, id string, payload []byte) error {
		defer w.claims.claim(id)()
		err := do(ctx, payload)
		if err != nil && ctx.Err() == nil {
			w.conn.Log.Error("task failed", "task", id, "error", err)
		}
		return err
	}
}

func (w *worker) cacheHasRoom(ctx context.Context, bytes int64) (bool, error) {
	reading, err := w.gauge.Recent(ctx)
	return reading.FitsCache(bytes), err
}

// report counts rows that this worker has committed.
func (w *worker) report(t *ledger.Tally, took time.Duration) {
	w.claims.addGrids(t.Done)
	if w.opts.OnChunk == nil {
		return
	}
	c := Chunk{
		Outcomes: map[solver.Outcome]int{}, Cached: t.Cached, Invalid: t.Invalid, Duration: took,
		CacheFailed: t.CacheFailed, CacheFull: t.CacheFull,
	}
	for code, n := range t.Outcomes {
		c.Outcomes[task.Outcomes[code]] = n
	}
	w.opts.OnChunk(c)
}
