package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/timing"
)

// A pacer is the Redis client of a pool's asynq server. asynq would run its dequeue script on one queue after
// another, at a fixed interval, whether or not there is a slot. The pacer holds each such pass up until there is
// a task and room for it, and lets only that queue's script through. asynq dequeues on one goroutine, so the fields need no lock.
type pacer struct {
	redis.UniversalClient
	pool     *Pool
	stopping context.Context
	begun    chan struct{} // the handler of the task that was taken has its slot

	chosen  *servedQueue // whose script is let through next; nil if there is none
	replies []*redis.Cmd // with tasks of that queue, for the next passes
	took    bool         // in the last pass
	taken   int          // how many tasks it has taken

	// These are of the last look into the queues.
	pending  map[string]bool
	looked   time.Time
	nextRing <-chan struct{}
}

func (p *pacer) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	queue := p.pool.dequeuedFrom(keys)
	if queue == "" {
		return p.UniversalClient.EvalSha(ctx, sha, keys, args...)
	}
	if queue == p.pool.queues[0].name {
		p.pool.recognised.Store(true)
		p.awaitHandler()
		if p.chosen == nil {
			start := time.Now()
			p.chosen = p.choose(ctx)
			// asynq has worked out the end of this call's lease before the wait. The next call has a fresh one.
			if time.Since(start) > p.pool.client.conn.Timings.Beat {
				return redis.NewCmdResult(nil, redis.Nil)
			}
		}
	}
	if p.chosen == nil || queue != p.chosen.name {
		return redis.NewCmdResult(nil, redis.Nil)
	}
	if len(p.replies) == 0 {
		p.replies = p.dequeue(ctx, sha, keys, args)
	}
	reply := p.replies[0]
	p.replies = p.replies[1:]
	return p.after(queue, reply)
}

// dequeue runs asynq's script. Tasks by value are short, so over a slow link it takes one for each free slot in one round trip.
func (p *pacer) dequeue(ctx context.Context, sha string, keys []string, args []any) []*redis.Cmd {
	free := p.pool.slots.free()
	if p.chosen.namesFiles || free < 2 || !p.pool.client.conn.IsFar(ctx) {
		return []*redis.Cmd{p.UniversalClient.EvalSha(ctx, sha, keys, args...)}
	}
	pipe, replies := p.Pipeline(), make([]*redis.Cmd, free)
	for i := range replies {
		replies[i] = pipe.EvalSha(ctx, sha, keys, args...)
	}
	_, _ = pipe.Exec(ctx) // each reply has its error, and that of the first is enough
	return append(replies[:1], slices.DeleteFunc(replies[1:], func(reply *redis.Cmd) bool { return reply.Err() != nil })...)
}

// Eval follows an EvalSha whose script Redis did not know.
func (p *pacer) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return p.after(p.pool.dequeuedFrom(keys), p.UniversalClient.Eval(ctx, script, keys, args...))
}

func (p *pacer) awaitHandler() {
	if p.took {
		select {
		case <-p.begun:
		case <-time.After(time.Second): // asynq calls no handler for a task that it cannot decode
		}
		p.took = false
	}
}

// choose waits until a queue has a task that there is room for. Those of one priority take turns.
func (p *pacer) choose(ctx context.Context) *servedQueue {
	for isPoll := false; p.stopping.Err() == nil; isPoll = p.sleep() {
		// The slots are read before the queues: a task sends its successor before it frees its slot.
		open := slices.DeleteFunc(slices.Clone(p.pool.queues), func(q *servedQueue) bool { return !p.pool.slots.hasRoom(q) })
		if isPoll || p.isStale() {
			p.look(ctx, open, isPoll)
		}
		var best *servedQueue
		for _, q := range open {
			if p.pending[q.name] && (best == nil || q.rank == best.rank && q.lastTaken < best.lastTaken) {
				best = q
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// isStale is false for a while after a look, so that a stream of tasks costs one round trip for each.
func (p *pacer) isStale() bool {
	select {
	case <-p.nextRing:
		return true
	default:
		return time.Since(p.looked) > p.pool.client.conn.Timings.Beat/4
	}
}

// look asks which queues have tasks. A poll that finds none in the open ones costs Redis one command.
func (p *pacer) look(ctx context.Context, open []*servedQueue, isPoll bool) {
	p.pending, p.looked, p.nextRing = nil, time.Now(), p.pool.bell.nextRing()
	if len(open) == 0 || isPoll && p.pool.client.areEmpty(ctx, names(open)) {
		p.looked = time.Time{} // it knows nothing of the other queues
		return
	}
	var err error
	if p.pending, err = p.pool.client.haveKey(ctx, names(p.pool.queues), "pending"); err != nil {
		p.pending = map[string]bool{open[0].name: true} // asynq's own script is left to meet and report the error
	}
}

// sleep returns after a ring, when a slot is free, or when it is time to poll for the tasks that come without
// a ring: retries, and those of a queue that was paused.
func (p *pacer) sleep() (isPoll bool) {
	timer := time.NewTimer(p.pollInterval())
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-p.nextRing:
	case <-p.pool.slots.freed:
	case <-p.stopping.Done():
	}
	return false
}

func (p *pacer) pollInterval() time.Duration {
	if p.pool.bell.deaf.Load() {
		return 25 * time.Millisecond
	}
	return p.pool.client.conn.Timings.Beat / 4
}

func (p *pacer) after(queue string, cmd *redis.Cmd) *redis.Cmd {
	switch err := cmd.Err(); {
	case queue == "" || redis.HasErrorPrefix(err, "NOSCRIPT"):
		return cmd
	case err == nil:
		p.taken++
		p.took, p.chosen.lastTaken = true, p.taken
	case errors.Is(err, redis.Nil): // it is empty, or paused
		p.pending[queue] = false
	default:
		p.looked = time.Time{}
		_ = timing.Sleep(p.stopping, p.pool.client.conn.Timings.Beat/2) // asynq sees to the stop
	}
	if len(p.replies) == 0 {
		p.chosen = nil
	}
	return cmd
}
