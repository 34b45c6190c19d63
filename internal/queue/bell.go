package queue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/timing"
)

// channel begins with "asynq:" because an ACL rule for asynq allows only such channels.
const channel = "asynq:snakeq:wake"

// Ring wakes the idle workers. They also look for themselves, so an error only costs time.
func (c *Client) Ring(ctx context.Context) { c.conn.Publish(ctx, channel, "") }

const (
	// eagerPoll is how often a bell looks for tasks while they come without a ring.
	eagerPoll = 5 * time.Millisecond
	// deafPoll is how often it looks if Redis does not let it listen.
	deafPoll = 25 * time.Millisecond
)

// A bell tells a worker's idle servers when there is work, so that they need not
// run asynq's dequeue script on empty queues.
type bell struct {
	client   *Client
	queues   func() []string // those that the worker would take a task from
	sleepers atomic.Int64
	deaf     atomic.Bool

	mu   sync.Mutex
	next chan struct{} // closed by the next ring
}

func newBell(client *Client, queues func() []string) *bell {
	return &bell{client: client, queues: queues, next: make(chan struct{})}
}

// nextRing is taken before looking into the queues, so that no ring is missed in between.
func (b *bell) nextRing() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.next
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.next)
	b.next = make(chan struct{})
}

func (b *bell) sleep(ctx context.Context, ring <-chan struct{}) {
	b.sleepers.Add(1)
	defer b.sleepers.Add(-1)
	select {
	case <-ring:
	case <-ctx.Done():
	}
}

// listen rings for each message on the channel, until ctx ends.
func (b *bell) listen(ctx context.Context) {
	conn := b.client.conn
	subscription := conn.Subscribe(ctx, channel)
	context.AfterFunc(ctx, func() { subscription.Close() })
	for ctx.Err() == nil {
		// This connects again after an error. The new subscription rings too, for what was missed.
		_, err := subscription.Receive(ctx)
		switch {
		case err == nil:
			b.ring()
		case ctx.Err() != nil:
		case redisconn.IsTransient(err):
			_ = timing.Sleep(ctx, conn.Timings.Beat) // the loop checks ctx
		default:
			conn.Log.Warn("cannot listen for new tasks, so polling for them", "channel", channel, "error", err)
			b.deaf.Store(true)
			return
		}
	}
}

// poll finds the tasks that came without a ring: retries, those of an older
// enqueuer, and those of a queue that was paused.
func (b *bell) poll(ctx context.Context) {
	conn := b.client.conn
	var lastFound time.Time
	for {
		pause := conn.Timings.Beat / 4
		if time.Since(lastFound) < conn.Timings.Beat/2 {
			pause = eagerPoll
		} else if b.deaf.Load() {
			pause = deafPoll
		}
		if timing.Sleep(ctx, pause) != nil {
			return
		}
		if b.sleepers.Load() == 0 {
			continue
		}
		if found, _ := b.client.hasWork(ctx, b.queues()); found { // the heartbeat reports outages
			lastFound = time.Now()
			b.ring()
		}
	}
}
