package queue

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A Delivery is a task as a worker gets it.
type Delivery struct {
	ID      string
	Payload []byte
	Retries int // how often it has failed before, under this ID
	// LendSlot lets other tasks use this one's slot while it only waits, until takeBack is called.
	LendSlot func() (takeBack func())
}

// A Handler does one task. If it returns an error, the task is tried again, four times in all.
type Handler func(context.Context, Delivery) error

// Final marks the error of a task that is not to be tried again. The task is archived, so asynqmon shows it.
func Final(err error) error { return fault.Mark(err, asynq.SkipRetry) }

// PoolOptions configure a Pool.
type PoolOptions struct {
	// Handlers has one for each kind of task that the pool is to take. A pool without any only listens for rings.
	Handlers map[task.Kind]Handler
	// Slots is how many tasks are held at once, and FileSlots how many of them may name files.
	// Beyond either, a task is still taken if its priority is higher than that of all those.
	Slots, FileSlots int
}

// ShutdownTimeout is how long tasks get to finish. After it asynq puts them back.
const ShutdownTimeout = 20 * time.Second

// A Pool runs a worker's tasks, on one asynq server.
type Pool struct {
	client       *Client
	queues       []*servedQueue // by priority
	slots        slots
	bell         bell
	dequeuedFrom func(keys []string) string
	recognised   atomic.Bool // the pacer has seen asynq's dequeue
}

// A servedQueue is one that a pool takes tasks from.
type servedQueue struct {
	name       string
	rank       int // of its priority; 0 is the highest
	namesFiles bool
	handle     Handler
	lastTaken  int // how many tasks the pacer had taken, when it last took one from here
}

func names(queues []*servedQueue) []string {
	all := make([]string, len(queues))
	for i, q := range queues {
		all[i] = q.name
	}
	return all
}

// NewPool returns a pool that has not started.
func (c *Client) NewPool(opts PoolOptions) *Pool {
	p := &Pool{
		client: c, dequeuedFrom: dequeuedFrom, bell: bell{conn: c.conn, next: make(chan struct{})},
		slots: slots{all: tier{limit: opts.Slots}, files: tier{limit: opts.FileSlots}, freed: make(chan struct{}, 1)},
	}
	for rank, priority := range Priorities {
		for _, kind := range task.Kinds {
			if handle := opts.Handlers[kind]; handle != nil {
				p.queues = append(p.queues, &servedQueue{name: Name(kind, priority), rank: rank, namesFiles: kind.NamesFiles(), handle: handle})
			}
		}
	}
	return p
}

// Run takes tasks until ctx ends, and then lets those in hand finish. Their contexts
// come from working. A handler may still run after Run returns, if it ignored its context.
func (p *Pool) Run(ctx, working context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { p.bell.listen(ctx) })
	if len(p.queues) == 0 {
		return
	}
	running.Go(func() { p.warnIfUnpaced(ctx) })

	pacer := &pacer{UniversalClient: p.client.conn.UniversalClient, pool: p, stopping: ctx, begun: make(chan struct{}, 1)}
	server := asynq.NewServerFromRedisClient(pacer, p.config(working))
	// Start fails only for a nil handler, or a server that has been started before.
	_ = server.Start(asynq.HandlerFunc(func(ctx context.Context, t *asynq.Task) error {
		name, _ := asynq.GetQueueName(ctx)
		q := p.queues[slices.Index(names(p.queues), name)]
		p.slots.take(q)
		defer p.slots.release(q)
		select {
		case pacer.begun <- struct{}{}:
		default:
		}
		id, _ := asynq.GetTaskID(ctx)
		retries, _ := asynq.GetRetryCount(ctx)
		return q.handle(ctx, Delivery{ID: id, Payload: t.Payload(), Retries: retries, LendSlot: func() func() { return p.slots.lend(q) }})
	}))
	<-ctx.Done()
	server.Shutdown()
}

// warnIfUnpaced is for a program that is built with a later asynq. A server tries its first dequeue at once.
func (p *Pool) warnIfUnpaced(ctx context.Context) {
	conn := p.client.conn
	if timing.Sleep(ctx, conn.Timings.Grace) == nil && !p.recognised.Load() {
		conn.Log.Warn("this worker does not recognise asynq's dequeue, so it polls Redis without a pause and may hold too many tasks: build it with asynq v0.26")
	}
}

// NextRing is closed when tasks have been sent, or by Wake.
func (p *Pool) NextRing() <-chan struct{} { return p.bell.nextRing() }

// Wake is a ring for this pool alone.
func (p *Pool) Wake() { p.bell.ring() }

func (p *Pool) config(working context.Context) asynq.Config {
	weights := map[string]int{}
	for i, q := range p.queues {
		weights[q.name] = len(p.queues) - i
	}
	timings := p.client.conn.Timings
	return asynq.Config{
		// The slots are the real bound, and each may be lent once. With more than those, the server always comes back to its pacer.
		Concurrency:              3*(p.slots.all.limit+len(Priorities)) + 1,
		BaseContext:              func() context.Context { return working },
		Queues:                   weights,
		StrictPriority:           true,
		TaskCheckInterval:        100 * time.Microsecond, // the pacer does the waiting
		DelayedTaskCheckInterval: timings.Grace,          // each look runs two scripts for each queue
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return timings.Beat },
		JanitorInterval:          time.Hour, // no task is retained
		// A crash is not the task's fault; the sweeper counts those itself.
		IsFailure:       func(err error) bool { return !errors.Is(err, asynq.ErrLeaseExpired) },
		ShutdownTimeout: ShutdownTimeout,
		Logger:          newAsynqLog(p.client.conn.Log),
		LogLevel:        asynq.WarnLevel,
	}
}
