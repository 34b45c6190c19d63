package queue

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// channel begins with "asynq:" because an ACL rule for asynq allows only such channels.
const channel = "asynq:snakeq:wake"

// Ring wakes the idle workers. They also look for themselves, so an error only costs time.
func (c *Client) Ring(ctx context.Context) { c.conn.Publish(ctx, channel, "") }

// A bell tells a worker when there is work, so that it need not run asynq's dequeue script on empty queues.
type bell struct {
	conn *redisconn.Conn
	deaf atomic.Bool // Redis does not let it listen

	mu   sync.Mutex
	next chan struct{} // closed by the next ring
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

// listen rings for each message on the channel, until ctx ends.
func (b *bell) listen(ctx context.Context) {
	conn := b.conn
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
