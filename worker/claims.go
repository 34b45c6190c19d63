package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
)

// claims are what a worker's heartbeat tells of its work. The zero value has none.
type claims struct {
	running sync.RWMutex // held for reading by each claim

	mu               sync.Mutex
	inHand           []*claim
	paces            paces
	grids, gridsRead int
}

// A claim is one task in hand. A claimed task is never copied, however slow it is.
type claim struct {
	claims  *claims
	batch   string
	attempt int // as in its ID
	meter   *meter.Meter

	// These need the lock of claims.
	task    fleet.Task
	counted meter.Work // in the paces
}

// claim lists a task until it is released.
func (c *claims) claim(ctx context.Context, id string) *claim {
	c.running.RLock()
	ref, chunk := ledger.ParseTaskID(id)
	t := &claim{claims: c, batch: ref.Name, attempt: chunk.Attempt, meter: meter.New()}
	t.task = fleet.Task{ID: id, Try: 1 + t.attempt + queue.Retries(ctx), Started: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inHand = append(c.inHand, t)
	return t
}

func (t *claim) release() {
	c := t.claims
	defer c.running.RUnlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	t.update()
	c.inHand = slices.DeleteFunc(c.inHand, func(other *claim) bool { return other == t })
}

// setFiles tells what a task is going to read.
func (t *claim) setFiles(names string, bytes int64) {
	t.claims.mu.Lock()
	defer t.claims.mu.Unlock()
	t.task.Files, t.task.Bytes = fmt.Sprintf("%.400s", names), bytes
}

// setStored tells how many of its bytes the batch counts.
func (t *claim) setStored(bytes int64) {
	t.claims.mu.Lock()
	defer t.claims.mu.Unlock()
	t.task.Stored = bytes
}

// update reads the meter. It needs the lock.
func (t *claim) update() {
	work, phase := t.meter.Now()
	t.task.Phase, t.task.Grids, t.task.Read = phase.String(), int(work.Grids), min(int64(work.Bytes), t.task.Bytes)
	fresh := work
	fresh.Add(t.counted, -1)
	t.counted = work
	t.claims.gridsRead += int(fresh.Grids)
	t.claims.paces.add(t.batch, t.task.Started, fresh)
}

func (c *claims) has(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.inHand, func(t *claim) bool { return t.task.ID == id })
}

func (c *claims) addGrids(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grids += n
}

// describe returns a worker with its work as it is now.
func (c *claims) describe(w fleet.Worker, beat time.Duration) fleet.Worker {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.inHand {
		t.update()
		w.Tasks, w.InHand = append(w.Tasks, t.task.ID), append(w.InHand, t.task)
	}
	w.Grids, w.GridsRead, w.Paces = c.grids, c.gridsRead, c.paces.current(time.Now(), beat)
	return w
}

// wait waits for the handlers in progress, which asynq's Shutdown does not.
func (c *claims) wait() {
	c.running.Lock()
	defer c.running.Unlock()
}
