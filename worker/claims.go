package worker

import (
	"maps"
	"slices"
	"sync"
)

// claims are what a worker's heartbeat tells of its work. The zero value has none.
type claims struct {
	running sync.RWMutex // held for reading by each claim

	mu    sync.Mutex
	tasks map[string]int // handlers in progress, by task ID
	grids int
}

// claim lists a task until release is called. A claimed task is never copied, however slow it is.
func (c *claims) claim(id string) (release func()) {
	c.running.RLock()
	c.change(id, +1)
	return func() {
		c.change(id, -1)
		c.running.RUnlock()
	}
}

func (c *claims) change(id string, step int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tasks == nil {
		c.tasks = map[string]int{}
	}
	c.tasks[id] += step
	if c.tasks[id] == 0 {
		delete(c.tasks, id)
	}
}

func (c *claims) addGrids(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grids += n
}

func (c *claims) snapshot() (tasks []string, grids int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.tasks)), c.grids
}

// wait waits for the handlers in progress, which asynq's Shutdown does not.
func (c *claims) wait() {
	c.running.Lock()
	defer c.running.Unlock()
}
