package queue

import (
	"context"
	"sync"
)

// slots bound the tasks that the servers of a pool hold together. The bound may change.
type slots struct {
	mu          sync.Mutex
	used, limit int
	changed     chan struct{} // closed when a slot may have become free
}

func newSlots(limit int) *slots { return &slots{limit: limit, changed: make(chan struct{})} }

// reserve waits for a free slot. It returns false if ctx ends first.
func (s *slots) reserve(ctx context.Context) bool {
	for ctx.Err() == nil {
		taken, changed := s.tryReserve()
		if taken {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// tryReserve takes a slot if one is free. If not, it is worth trying again once changed is closed.
func (s *slots) tryReserve() (taken bool, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used >= s.limit {
		return false, s.changed
	}
	s.used++
	return true, nil
}

func (s *slots) isFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used >= s.limit
}

// take takes a slot whether or not one is free.
func (s *slots) take() { s.update(func() { s.used++ }) }

func (s *slots) release() { s.update(func() { s.used-- }) }

func (s *slots) setLimit(limit int) { s.update(func() { s.limit = limit }) }

func (s *slots) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *slots) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit
}
