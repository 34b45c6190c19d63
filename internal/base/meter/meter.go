// Package meter measures a task while it runs: how much it has read, and what it spends its time on.
// A nil Meter measures nothing.
package meter

import (
	"sync"
	"time"
)

// A Phase is what a task is doing. A task does several things at once, and then the latest of these counts:
// a stage that is slow makes those before it wait.
type Phase int

// The phases.
const (
	Reading Phase = iota // waiting for bytes of input
	Solving              // decoding, solving and encoding: all that needs only a core
	Writing
	WaitingForRedis
	phases
)

func (p Phase) String() string {
	return [phases]string{"reading", "solving", "writing", "waiting for Redis"}[p]
}

// Work is what has been done, or is done in each second.
type Work struct {
	Grids float64 `json:"grids"`
	Bytes float64 `json:"bytes"`
	// Seconds is the time that tasks have spent in each phase.
	Seconds [phases]float64 `json:"seconds"`
}

// Add adds other work, times a factor.
func (w *Work) Add(other Work, factor float64) {
	w.Grids += other.Grids * factor
	w.Bytes += other.Bytes * factor
	for p, seconds := range other.Seconds {
		w.Seconds[p] += seconds * factor
	}
}

// Bottleneck returns the phase that takes nearly all of the tasks' time, or else Solving. So it does if they are hardly ever at work.
func (w Work) Bottleneck() Phase {
	const mostOfTheTime, busy = 0.75, 0.5
	var total float64
	for _, seconds := range w.Seconds {
		total += seconds
	}
	for p, seconds := range w.Seconds {
		if seconds >= busy && seconds >= mostOfTheTime*total {
			return Phase(p)
		}
	}
	return Solving
}

// A Meter is safe for concurrent use.
type Meter struct {
	mu               sync.Mutex
	inside           [phases]int // goroutines
	changed          time.Time   // when one last entered or left a phase
	work             Work
	read, downloaded int64
}

// New returns a meter whose time begins now.
func New() *Meter { return &Meter{changed: time.Now()} }

// Enter begins a phase for the calling goroutine.
func (m *Meter) Enter(p Phase) (leave func()) {
	if m == nil {
		return func() {}
	}
	m.step(p, +1)
	return func() { m.step(p, -1) }
}

func (m *Meter) step(p Phase, by int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.work.Seconds[m.phase()] += now.Sub(m.changed).Seconds()
	m.inside[p] += by
	m.changed = now
}

func (m *Meter) phase() Phase {
	for p := phases - 1; p >= 0; p-- {
		if m.inside[p] > 0 {
			return p
		}
	}
	return Solving
}

// AddRead counts grids, and the bytes of input that they came from.
func (m *Meter) AddRead(grids int, bytes int64) { m.add(grids, bytes, 0) }

// AddDownloaded counts bytes of input that are going to be read from a copy.
func (m *Meter) AddDownloaded(bytes int64) { m.add(0, 0, bytes) }

func (m *Meter) add(grids int, read, downloaded int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read += read
	m.downloaded += downloaded
	m.work.Grids += float64(grids)
	m.work.Bytes = float64(max(m.read, m.downloaded))
}

// Now returns the work so far, and the current phase.
func (m *Meter) Now() (Work, Phase) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work := m.work
	work.Seconds[m.phase()] += time.Since(m.changed).Seconds()
	return work, m.phase()
}

// Silence returns how long the task has waited for a file without any progress.
func (m *Meter) Silence() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inside[Solving]+m.inside[WaitingForRedis] > 0 {
		return 0
	}
	return time.Since(m.changed)
}
