package server

import (
	"context"
	"sync"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/solver"
)

// A BatchList is the batches at one moment. It must not be changed.
type BatchList struct {
	Batches    []*enqueue.Detail // oldest first
	Unfinished []*enqueue.Detail
	Taken      time.Time
}

// maxFresh is how many unfinished batches a request reads for itself. Those that have ended are read only once.
const maxFresh = 200

// IsLagging reports whether the list is taken in the background, and so may be some seconds old.
func (l *BatchList) IsLagging() bool { return len(l.Unfinished) > maxFresh }

// A Census keeps a list of all batches that a server can look at for every request. It is safe for concurrent use.
type Census struct {
	client *enqueue.Client
	lock   chan struct{} // one list is taken at a time

	mu     sync.Mutex
	latest *BatchList
	err    error // of the last try
}

// NewCensus returns a census that has no list yet.
func NewCensus(client *enqueue.Client) *Census {
	return &Census{client: client, lock: make(chan struct{}, 1), latest: &BatchList{}}
}

func (c *Census) last() (*BatchList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest, c.err
}

// List returns the batches as they are now, unless too many are unfinished.
func (c *Census) List(ctx context.Context) (*BatchList, error) {
	if list, err := c.last(); list.IsLagging() {
		return list, err
	}
	return c.take(ctx)
}

func (c *Census) take(ctx context.Context) (*BatchList, error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	earlier, _ := c.last()
	list := &BatchList{Taken: time.Now()}
	var err error
	list.Batches, err = c.client.RefreshDetails(ctx, earlier.Batches)
	for _, d := range list.Batches {
		if !d.State.Ended() {
			list.Unfinished = append(list.Unfinished, d)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
	if err == nil {
		c.latest = list
	}
	return list, err
}

// Keep takes lists until ctx ends, so that a request never has much to catch up on.
func (c *Census) Keep(ctx context.Context) {
	for ctx.Err() == nil {
		start := time.Now()
		_, _ = c.take(ctx) // a request meets any error
		pause := 5 * time.Second
		if list, _ := c.last(); list.IsLagging() {
			pause = min(max(time.Second, 4*time.Since(start)), time.Minute)
		}
		_ = timing.Sleep(ctx, pause) // the loop checks ctx
	}
}

// Totals are sums over all batches.
type Totals struct {
	Grids                          map[solver.Outcome]int
	Batches                        map[enqueue.State]int
	HeldUp                         map[enqueue.Holdup]int
	Cached, CacheFailed, CacheFull int
	Mismatched                     int

	// The rest is of the batches that have work for a worker.
	Tasks           int   // but for the batches that more workers would not help
	Waiting         int   // grids in Redis
	LikelyUnread    int   // grids in files
	Backlog, Unread int64 // bytes in Redis, and of files
	BacklogAge      time.Duration
}

// States lists those of a batch.
var States = []enqueue.State{
	enqueue.Submitting, enqueue.Interrupted, enqueue.Running, enqueue.Done, enqueue.Failed, enqueue.Cancelled, enqueue.Unreadable,
}

// Totals adds the list up.
func (l *BatchList) Totals() Totals {
	t := Totals{Grids: map[solver.Outcome]int{}, Batches: map[enqueue.State]int{}, HeldUp: map[enqueue.Holdup]int{}}
	for _, d := range l.Batches {
		t.Batches[d.State]++
		for outcome, n := range d.Outcomes {
			t.Grids[outcome] += n
		}
		t.Cached += d.Cached
		t.CacheFailed += d.CacheFailed
		t.CacheFull += d.CacheFull
		t.Mismatched += d.Mismatched
	}
	for _, d := range l.Unfinished {
		if d.Waiting != "" {
			t.HeldUp[d.Waiting]++
		}
		if d.Tasks == 0 {
			continue
		}
		if d.Waiting != enqueue.RedisFull && d.Waiting != enqueue.QueuePaused {
			t.Tasks += d.Tasks
		}
		if d.Shared {
			t.LikelyUnread += likelyUnread(d)
		}
		t.Waiting += d.Total - d.Done
		t.Unread += d.Bytes - d.BytesDone
		t.Backlog += d.Backlog
		t.BacklogAge = max(t.BacklogAge, d.BacklogAge)
	}
	return t
}

// likelyUnread goes by the grids in the bytes so far. Until there are any, it counts one for each task.
func likelyUnread(d *enqueue.Detail) int {
	if d.BytesDone == 0 {
		return d.Tasks
	}
	return max(int(float64(d.Done)*float64(d.Bytes-d.BytesDone)/float64(d.BytesDone)), d.Tasks)
}
