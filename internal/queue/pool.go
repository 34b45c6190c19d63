package queue

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/timing"
)

// A Handler does one task. If it returns an error, the task is tried again, four times in all.
type Handler func(ctx context.Context, id string, payload []byte) error

// PoolOptions configure a Pool.
type PoolOptions struct {
	// These do the kinds of task. Shard and Written may be nil, and then the pool takes none of that kind.
	Chunk, Shard, Written Handler
	// Slots is how many tasks are held at once, and ShardSlots how many of them may name files.
	Slots, ShardSlots int
	// SlotsPerServer is how many more tasks are held for each server that a slow link calls for.
	// One of them may be a shard.
	SlotsPerServer int
}

const (
	maxServers = 12
	// ShutdownTimeout is how long tasks get to finish. After it asynq puts them back.
	ShutdownTimeout = 20 * time.Second
	// idleBeats is how long a pool keeps its extra servers without a task.
	idleBeats = 5
)

// A Pool runs a worker's tasks. An asynq server takes one task per round trip
// or two, so while tasks come over a slow link, the pool runs several servers.
type Pool struct {
	client            *Client
	opts              PoolOptions
	queues            []string           // in the order in which they are served
	handlers          map[string]Handler // by queue
	slots, shardSlots *slots
	bell              *bell
	log               *asynqLog
	tasks             chan struct{} // a task has been taken
	dequeuedFrom      func(keys []string) string
	recognised        atomic.Bool // a pacer has seen asynq's dequeue
}

// NewPool returns a pool that has not started.
func (c *Client) NewPool(opts PoolOptions) *Pool {
	p := &Pool{
		client: c, opts: opts, slots: newSlots(opts.Slots), shardSlots: newSlots(opts.ShardSlots),
		log: &asynqLog{log: c.conn.Log}, tasks: make(chan struct{}, 1), dequeuedFrom: dequeuedFrom, handlers: map[string]Handler{},
	}
	for _, priority := range Priorities {
		p.addQueue(Chunks.Queue(priority), opts.Chunk)
		p.addQueue(Shards.Queue(priority), opts.Shard)
		p.addQueue(Written.Queue(priority), opts.Written)
	}
	p.bell = newBell(c, func() []string {
		if p.shardSlots.isFull() {
			return Chunks.Queues()
		}
		return p.queues
	})
	return p
}

func (p *Pool) addQueue(queue string, handle Handler) {
	if handle != nil {
		p.queues, p.handlers[queue] = append(p.queues, queue), handle
	}
}

// ShardSlots returns how many shards the pool may hold now.
func (p *Pool) ShardSlots() int { return p.shardSlots.size() }

// Slots returns how many tasks the pool may hold now.
func (p *Pool) Slots() int { return p.slots.size() }

func (p *Pool) noteTask() {
	select {
	case p.tasks <- struct{}{}:
	default:
	}
}

// Run takes tasks until ctx ends, and then lets those in hand finish. Their contexts
// come from working. A handler may still run after Run returns, if it ignored its context.
func (p *Pool) Run(ctx, working context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { p.bell.listen(ctx) })
	running.Go(func() { p.bell.poll(ctx) })
	running.Go(func() { p.warnIfUnpaced(ctx) })

	beat := p.client.conn.Timings.Beat
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	var stops []context.CancelFunc
	var lastTask time.Time
	for {
		wanted := 1
		if time.Since(lastTask) < idleBeats*beat {
			wanted = p.serversFor(p.client.conn.RoundTrip(ctx))
		}
		if wanted != len(stops) {
			p.slots.setLimit(p.opts.Slots + (wanted-1)*p.opts.SlotsPerServer)
			p.shardSlots.setLimit(p.opts.ShardSlots + (wanted-1)*min(p.opts.SlotsPerServer, 1))
		}
		for len(stops) < wanted {
			serving, stop := context.WithCancel(ctx)
			first := len(stops) == 0
			running.Go(func() { p.serve(serving, working, first) })
			stops = append(stops, stop)
		}
		for _, stop := range stops[wanted:] {
			stop()
		}
		stops = stops[:wanted]

		select {
		case <-p.tasks:
			lastTask = time.Now()
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// warnIfUnpaced is for a program that is built with a later asynq. A server tries its first dequeue at once.
func (p *Pool) warnIfUnpaced(ctx context.Context) {
	conn := p.client.conn
	if timing.Sleep(ctx, conn.Timings.Grace) == nil && !p.recognised.Load() {
		conn.Log.Warn("this worker does not recognise asynq's dequeue, so it polls Redis without a pause and may hold too many tasks: build it with asynq v0.26")
	}
}

// NextRing is closed when tasks have been sent.
func (p *Pool) NextRing() <-chan struct{} { return p.bell.nextRing() }

// ReserveShardSlot waits for a slot for a shard that does not come through the pool. It returns nil if ctx ends first.
func (p *Pool) ReserveShardSlot(ctx context.Context) (release func()) {
	if !p.shardSlots.reserve(ctx) {
		return nil
	}
	p.noteTask()
	return p.shardSlots.release
}

func (p *Pool) serversFor(roundTrip time.Duration) int {
	servers := min(1+int(roundTrip/redisconn.MaxLocalRoundTrip), maxServers)
	if p.opts.SlotsPerServer == 0 {
		return min(servers, p.opts.Slots)
	}
	return servers
}

// serve runs one asynq server until ctx ends.
func (p *Pool) serve(ctx, working context.Context, first bool) {
	pacer := &dequeuePacer{UniversalClient: p.client.conn.UniversalClient, pool: p, stopping: ctx, begun: make(chan struct{}, 1)}
	server := asynq.NewServerFromRedisClient(pacer, p.config(working, first))
	// Start fails only for a nil handler, or a server that has been started before.
	_ = server.Start(asynq.HandlerFunc(func(ctx context.Context, t *asynq.Task) error {
		p.slots.take()
		defer p.slots.release()
		queue, _ := asynq.GetQueueName(ctx)
		if namesFiles(queue) {
			p.shardSlots.take()
			defer p.bell.ring() // a server may have gone to sleep for want of this slot
			defer p.shardSlots.release()
		}
		select {
		case pacer.begun <- struct{}{}:
		default:
		}
		id, _ := asynq.GetTaskID(ctx)
		return p.handlers[queue](ctx, id, t.Payload())
	}))
	<-ctx.Done()
	server.Shutdown()
	pacer.giveUpSlot()
}

func (p *Pool) config(working context.Context, first bool) asynq.Config {
	weights := map[string]int{}
	for i, queue := range p.queues {
		weights[queue] = len(p.queues) - i
	}
	// Each look for tasks that are due to be tried again runs two scripts for each queue, so one server does it.
	timings := p.client.conn.Timings
	retryCheck := time.Hour
	if first {
		retryCheck = timings.Grace
	}
	return asynq.Config{
		// The slots are the real bound. With more than those, the server always comes back to its pacer.
		Concurrency:              2*(p.opts.Slots+maxServers*p.opts.SlotsPerServer) + 1,
		BaseContext:              func() context.Context { return working },
		Queues:                   weights,
		StrictPriority:           true,
		TaskCheckInterval:        100 * time.Microsecond, // the pacer does the waiting
		DelayedTaskCheckInterval: retryCheck,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return timings.Beat },
		JanitorInterval:          time.Hour, // no task is retained
		// A crash is not the task's fault; the sweeper counts those itself.
		IsFailure:       func(err error) bool { return !errors.Is(err, asynq.ErrLeaseExpired) },
		ShutdownTimeout: ShutdownTimeout,
		Logger:          p.log,
		LogLevel:        asynq.WarnLevel,
	}
}
