package cache

import (
	"context"
	"sync"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/solver"
)

const (
	maxMemory = 8 << 20
	// entryMemory is about what an entry takes beyond its route, in a map that is half full.
	entryMemory = 160
)

// Memory is the cache of one process. It keeps the first answers that it is given, up to
// 8 MB, and never reports that it is full: it is gone with its process anyway.
// The zero value is empty.
type Memory struct {
	None // for offers, which save it nothing

	mu      sync.RWMutex
	results map[grid.Hash]solver.Result
	bytes   int
}

// Lookup implements Cache.
func (m *Memory) Lookup(_ context.Context, answers []task.Answer, paths bool) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for i := range answers {
		result, found := m.results[answers[i].Hash]
		if !found || paths && result.Outcome == solver.Solved && result.Path == "" {
			continue
		}
		if !paths {
			result.Path = ""
		}
		answers[i].Result, answers[i].Cached = result, true
	}
	return nil
}

// Remember implements Cache.
func (m *Memory) Remember(_ context.Context, answers []task.Answer) error {
	if m.isFull() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.results == nil {
		m.results = map[grid.Hash]solver.Result{}
	}
	for i := range answers {
		if a := &answers[i]; !a.Cached && m.bytes < maxMemory {
			m.results[a.Hash] = a.Result
			m.bytes += entryMemory + len(a.Path)
		}
	}
	return nil
}

// isFull spares the readers a writer's lock, once there is nothing more to write.
func (m *Memory) isFull() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.bytes >= maxMemory
}
