package worker

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
)

// claims are what a worker's heartbeat tells of its work. The zero value has none.
type claims struct {
	running sync.RWMutex // held for reading by each claim

	mu               sync.Mutex
	inHand           []*claim
	paces            paces
	grids, gridsRead int
}

// A claim is one task in hand. A claimed task is never sent again, however slow it is.
type claim struct {
	queue.Delivery
	claims *claims
	ref    ledger.Ref
	task   ledger.Task // as in its ID
	meter  *meter.Meter

	// These need the lock of claims.
	told      fleet.Claim
	counted   meter.Work // in the paces
	isOneFile bool
}

// claim lists a task until it is released.
func (c *claims) claim(d queue.Delivery) *claim {
	c.running.RLock()
	t := &claim{Delivery: d, claims: c, meter: meter.New()}
	t.ref, t.task = ledger.ParseTaskID(d.ID)
	t.told = fleet.Claim{ID: d.ID, Try: 1 + t.task.Attempt + d.Retries, Started: time.Now()}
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
func (t *claim) setFiles(s *task.Shard) {
	t.claims.mu.Lock()
	defer t.claims.mu.Unlock()
	t.told.Files, t.told.Bytes = fmt.Sprintf("%.400s", s.Describe()), s.Bytes()
	t.isOneFile = len(s.Files) == 1 && s.Files[0].Layout == input.Whole
}

// setStored tells how many of its bytes the batch counts.
func (t *claim) setStored(bytes int64) {
	t.claims.mu.Lock()
	defer t.claims.mu.Unlock()
	t.told.Stored = bytes
}

// update reads the meter. It needs the lock.
func (t *claim) update() {
	work, phase := t.meter.Now()
	t.told.Phase, t.told.Grids, t.told.Read = phase.String(), int(work.Grids), min(int64(work.Bytes), t.told.Bytes)
	fresh := work
	fresh.Add(t.counted, -1)
	t.counted = work
	t.claims.gridsRead += int(fresh.Grids)
	t.claims.paces.add(t.ref.Name, t.told.Started, fresh)
}

func (c *claims) addGrids(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grids += n
}

// A task is long after longBeats.
const longBeats = 2

// describe returns a worker with its work as it is now.
func (c *claims) describe(w fleet.Worker, beat time.Duration) fleet.Worker {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.inHand {
		t.update()
		t.told.IsLongFile = t.isOneFile && time.Since(t.told.Started) > longBeats*beat
		w.InHand = append(w.InHand, t.told)
	}
	w.Grids, w.GridsRead, w.Paces = c.grids, c.gridsRead, c.paces.current(time.Now(), beat)
	return w
}

// wait waits for the handlers in progress, which asynq's Shutdown does not.
func (c *claims) wait() {
	c.running.Lock()
	defer c.running.Unlock()
}
