package queue

import (
	"slices"
	"sync"
)

// slots bound the tasks that a pool holds: all of them, and those among them that name files.
type slots struct {
	mu         sync.Mutex
	all, files tier
	freed      chan struct{} // has a value if a slot has become free since it was last received from
}

// A tier has room for a task while it is below its limit. It also has room for one of a higher
// priority than all that it holds, so that urgent work never waits behind slow files.
type tier struct {
	limit int
	ranks []int // of the priorities of its tasks; 0 is the highest
}

func (t *tier) hasRoom(rank int) bool { return len(t.ranks) < t.limit || rank < slices.Min(t.ranks) }

func (t *tier) remove(rank int) {
	i := slices.Index(t.ranks, rank)
	t.ranks = slices.Delete(t.ranks, i, i+1)
}

func (s *slots) hasRoom(q *servedQueue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all.hasRoom(q.rank) && (!q.namesFiles || s.files.hasRoom(q.rank))
}

func (s *slots) free() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all.limit - len(s.all.ranks)
}

func (s *slots) take(q *servedQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all.ranks = append(s.all.ranks, q.rank)
	if q.namesFiles {
		s.files.ranks = append(s.files.ranks, q.rank)
	}
}

func (s *slots) release(q *servedQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all.remove(q.rank)
	if q.namesFiles {
		s.files.remove(q.rank)
	}
	select {
	case s.freed <- struct{}{}:
	default:
	}
}

// lend frees a task's slot for a while. Taking it back may put a tier above its limit, until another task ends.
func (s *slots) lend(q *servedQueue) (takeBack func()) {
	s.release(q)
	return func() { s.take(q) }
}
