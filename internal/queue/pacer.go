package queue

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/timing"
)

// A dequeuePacer is the Redis client of one asynq server. It holds up that server's
// dequeue loop, which alone would poll at one interval, and repeat a failed dequeue at once.
// asynq dequeues on one goroutine, so the fields need no lock.
type dequeuePacer struct {
	redis.UniversalClient
	pool     *Pool
	stopping context.Context

	ring     <-chan struct{}
	pending  map[string]bool // which queues had tasks at the start of this pass; nil if unknown
	reserved bool            // this server has a slot for the task that it is looking for
	forShard bool            // and one of the slots for shards
	took     bool            // it has found a task
	begun    chan struct{}   // that task's handler has slots of its own
}

func (p *dequeuePacer) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	queue := p.pool.dequeuedFrom(keys)
	if queue == p.pool.queues[0] {
		p.pool.recognised.Store(true)
		p.waitForSlot()
		p.look(ctx)
	}
	if queue != "" && !p.mayTakeFrom(queue) {
		return p.after(queue, redis.NewCmdResult(nil, redis.Nil))
	}
	return p.after(queue, p.UniversalClient.EvalSha(ctx, sha, keys, args...))
}

// look asks about all queues in one round trip. asynq would run a script for each, one after another.
func (p *dequeuePacer) look(ctx context.Context) {
	p.pending = nil
	if !p.reserved {
		return
	}
	// After an error, asynq's own script is left to meet and report it.
	if pending, err := p.pool.client.haveKey(ctx, p.pool.queues, "pending"); err == nil {
		p.pending = pending
	}
}

func (p *dequeuePacer) mayTakeFrom(queue string) bool {
	switch {
	case !p.reserved: // the server is stopping
		return false
	case p.pending != nil && !p.pending[queue]:
		return false
	case !namesFiles(queue):
		return true
	}
	p.forShard, _ = p.pool.shardSlots.tryReserve()
	return p.forShard
}

// Eval follows an EvalSha whose script Redis did not know.
func (p *dequeuePacer) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return p.after(p.pool.dequeuedFrom(keys), p.UniversalClient.Eval(ctx, script, keys, args...))
}

func (p *dequeuePacer) waitForSlot() {
	if p.took {
		select {
		case <-p.begun:
		case <-time.After(time.Second): // asynq calls no handler for a task that it cannot decode
		}
		p.took = false
	}
	p.giveUpSlot()
	p.reserved = p.pool.slots.reserve(p.stopping)
	p.ring = p.pool.bell.nextRing()
}

func (p *dequeuePacer) giveUpSlot() {
	p.giveUpShardSlot()
	if p.reserved {
		p.pool.slots.release()
		p.reserved = false
	}
}

func (p *dequeuePacer) giveUpShardSlot() {
	if p.forShard {
		p.pool.shardSlots.release()
		p.forShard = false
	}
}

func (p *dequeuePacer) after(queue string, cmd *redis.Cmd) *redis.Cmd {
	switch err := cmd.Err(); {
	case queue == "" || redis.HasErrorPrefix(err, "NOSCRIPT"):
	case err == nil:
		p.took = true
		p.pool.noteTask()
	case !errors.Is(err, redis.Nil):
		p.giveUpSlot()
		_ = timing.Sleep(p.stopping, p.pool.client.conn.Timings.Beat/2) // asynq sees to the stop
	case queue == p.pool.queues[len(p.pool.queues)-1]:
		p.giveUpSlot()
		p.pool.bell.sleep(p.stopping, p.ring)
	default:
		p.giveUpShardSlot()
	}
	return cmd
}
