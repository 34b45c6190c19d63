// Package worker takes chunks of grids from Redis, solves them, and commits
// their rows. Any number of workers may run, anywhere, and die at any time.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/solver"
)

// Options configure a worker. The zero value is the default.
type Options struct {
	// Redis is the server to work for. Default: localhost:6379.
	Redis config.Redis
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
}

const (
	// An empty queue is polled every busyPoll while work is coming in, and else
	// every idlePoll, which costs a few percent of a core.
	busyPoll, idlePoll = 2 * time.Millisecond, 15 * time.Millisecond
	// shutdownTimeout is how long chunks get to finish. After it asynq puts them back.
	shutdownTimeout = 20 * time.Second
	maxServers      = 12
)

// Run works until ctx ends, then finishes the chunks that it holds and returns nil.
// It returns an error if Redis is unreachable or unsafe at the start. Later
// outages are waited out.
func Run(ctx context.Context, opts Options) error {
	if opts.Concurrency < 0 || opts.CacheTTL < 0 {
		return errors.New("worker: Concurrency and CacheTTL must not be negative")
	}
	st, err := store.Open(ctx, opts.Redis, opts.Logger)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := st.CheckEviction(ctx); err != nil {
		return err
	}
	shares := plan(opts.Concurrency, st.RoundTrip(ctx))
	st.Client().AddHook(newBrake())

	// The work outlives ctx, so that chunks in hand are finished and stay claimed.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	h := newHandler(st, opts)
	me := store.Worker{ID: strings.ToLower(rand.Text()[:8]), PID: os.Getpid(), Started: time.Now()}
	me.Host, _ = os.Hostname() // it is only shown
	for _, share := range shares {
		me.Concurrency += share
	}
	var beating, serving sync.WaitGroup
	beating.Go(func() { heartbeat(working, st, me, h) })
	st.Log().Info("worker started", "worker", me.ID, "redis", st.Addr(), "concurrency", me.Concurrency)

	errs := make([]error, len(shares))
	log := &asynqLog{log: st.Log()}
	for i, share := range shares {
		serving.Go(func() {
			server := asynq.NewServerFromRedisClient(st.Client(), serverConfig(working, share, log))
			if errs[i] = server.Start(h); errs[i] == nil {
				<-ctx.Done()
				server.Shutdown()
			}
		})
	}
	serving.Wait()
	stopWork()
	h.wait()
	beating.Wait()
	_, grids := h.snapshot()
	st.Log().Info("worker stopped", "worker", me.ID, "grids", grids)
	return errors.Join(errs...)
}

// plan shares the concurrency among asynq servers. A server takes one task per
// round trip or two, so a slow link needs several.
func plan(concurrency int, roundTrip time.Duration) []int {
	servers := min(1+int(roundTrip/store.Near), maxServers)
	concurrency = cmp.Or(concurrency, 2*runtime.GOMAXPROCS(0)+4*servers)
	shares := make([]int, min(servers, concurrency))
	for i := range concurrency {
		shares[i%len(shares)]++
	}
	return shares
}

func serverConfig(ctx context.Context, concurrency int, log asynq.Logger) asynq.Config {
	queues := map[string]int{}
	for i, priority := range store.Priorities {
		queues[store.Queue(priority)] = len(store.Priorities) - i
	}
	return asynq.Config{
		Concurrency:              concurrency,
		BaseContext:              func() context.Context { return ctx },
		Queues:                   queues,
		StrictPriority:           true,
		TaskCheckInterval:        busyPoll,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return time.Second },
		// A crash is not the chunk's fault; the sweeper counts those itself.
		IsFailure:       func(err error) bool { return !errors.Is(err, asynq.ErrLeaseExpired) },
		ShutdownTimeout: shutdownTimeout,
		Logger:          log,
		LogLevel:        asynq.WarnLevel,
	}
}
