package cache

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/task"
)

// Redis's one thread limits a whole fleet, and a look-up costs it more than solving a small
// grid costs a worker. So while hardly anything is found, workers solve first and offer the
// answers. MSETNX then tells of a whole group of keys that none was there, and stores them.

const (
	// minOffer is the fewest answers that are worth offering. So many together are small grids.
	minOffer   = 4 * offerGroup
	offerGroup = 64
)

// groupSize is how many keys are offered together. A server that has slots takes only one.
func (r *Redis) groupSize() int {
	if r.Conn.IsCluster() || r.hasSlots.Load() {
		return 1
	}
	return offerGroup
}

// isRare reports whether so few of the groups hold a known key that offers cost less than look-ups.
func isRare(known, groups int) bool { return 4*known < groups }

// PrefersOffer is true while an offer is likely to cost less than Lookup and Remember.
func (r *Redis) PrefersOffer(grids int) bool {
	return grids >= minOffer && r.TTL == 0 && r.expectsMisses.Load()
}

// Offer refuses all the groups after any trouble.
func (r *Redis) Offer(ctx context.Context, answers []task.Answer) (refused [][]task.Answer) {
	c := newCommand()
	defer commands.Put(c)
	for i := range answers {
		c.addEntry(&answers[i])
	}
	if hasRoom, err := r.HasRoom(ctx, c.memory()); err != nil || !hasRoom {
		r.expectsMisses.Store(false)
		return [][]task.Answer{answers}
	}
	name, size := "msetnx", r.groupSize()
	if size == 1 {
		name = "setnx"
	}
	cmds, err := pipeline(ctx, r.Conn, c.finish(name, 2*size), redis.NewBoolCmd) // each command has its own error
	if redis.HasErrorPrefix(err, "CROSSSLOT") {
		r.hasSlots.Store(true)
	}
	for i, cmd := range cmds {
		if !cmd.Val() {
			refused = append(refused, answers[i*size:min((i+1)*size, len(answers))])
		}
	}
	r.expectsMisses.Store(isRare(len(refused), len(cmds)))
	return refused
}
