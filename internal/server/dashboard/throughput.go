package dashboard

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/timing"
)

// The throughput is measured so often, and kept so long.
const (
	sampleTime  = 2 * time.Second
	historyTime = 5 * time.Minute
)

// An interval is the time between two looks at the workers.
type interval struct {
	from, to time.Time
	grids    map[string]int     // by the worker's ID
	rates    map[string]float64 // grids a second
}

// throughput remembers how fast each worker has been. Redis holds only their running counts.
type throughput struct {
	mu        sync.Mutex
	intervals []interval
	lastLook  time.Time
	seen      map[string]enqueue.Worker // as last seen, also if they have been silent for a while
	colours   map[string]int
}

func (t *throughput) watch(ctx context.Context, client *enqueue.Client) {
	for ctx.Err() == nil {
		if workers, err := client.Workers(ctx); err == nil { // a page reports an outage
			t.record(workers, time.Now())
		}
		_ = timing.Sleep(ctx, sampleTime) // the loop checks ctx
	}
}

func (t *throughput) record(workers []enqueue.Worker, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen == nil {
		t.seen, t.colours = map[string]enqueue.Worker{}, map[string]int{}
	}
	last := interval{from: t.lastLook, to: now, grids: map[string]int{}, rates: map[string]float64{}}
	for _, w := range workers {
		// A worker tells its count once a second, so the times of those reports give the truer rate.
		before, isKnown := t.seen[w.ID]
		took := w.Seen.Sub(before.Seen)
		if !isKnown {
			took = max(now.Sub(t.lastLook), w.Seen.Sub(w.Started))
		}
		if w.GridsRead > before.GridsRead && took > 0 {
			last.grids[w.ID] = w.GridsRead - before.GridsRead
			last.rates[w.ID] = float64(last.grids[w.ID]) / took.Seconds()
		}
		t.seen[w.ID] = w
		t.giveColour(w.ID, workers)
	}
	if len(workers) > 0 {
		maps.DeleteFunc(t.seen, func(_ string, w enqueue.Worker) bool { return workers[0].Seen.Sub(w.Seen) > historyTime })
		maps.DeleteFunc(t.colours, func(id string, _ int) bool { return t.seen[id].ID == "" })
	}
	if !t.lastLook.IsZero() {
		t.intervals = append(t.intervals, last)
	}
	t.intervals = slices.DeleteFunc(t.intervals, func(i interval) bool { return now.Sub(i.to) > historyTime })
	t.lastLook = now
}

// colours is how many the style sheet has. More workers than that take them again.
const colours = 8

// giveColour gives a new worker the one that the fewest live workers have, and among those the fewest in the chart. It keeps that for life.
func (t *throughput) giveColour(id string, live []enqueue.Worker) {
	if t.colours[id] != 0 {
		return
	}
	var uses [1 + colours]int
	for _, colour := range t.colours {
		uses[colour]++
	}
	for _, w := range live {
		uses[t.colours[w.ID]] += len(t.colours)
	}
	t.colours[id] = 1 + slices.Index(uses[1:], slices.Min(uses[1:]))
}

// colourOf counts from 1. It is 0 for a worker that has only just started.
func (t *throughput) colourOf(id string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.colours[id]
}

func (t *throughput) recent() []interval {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.intervals)
}
