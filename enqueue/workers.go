package enqueue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A Worker is a live worker process.
type Worker struct {
	ID, Host    string
	PID         int
	Concurrency int
	Active      int // tasks in hand
	Grids       int // done so far
	Started     time.Time
	HasDataRoot bool // it takes shared work
	// Seen is when it last told of itself, by Redis's clock.
	Seen time.Time
	// Batch is the only batch that it works on, if it is set.
	Batch string
	// HasOutputRoot means that it takes written work, if it has a data root too.
	HasOutputRoot bool
	// GridsRead is Grids with those that it has read but not committed. It grows steadily, also during a long task.
	GridsRead int
	// FileSlots is how many of its tasks may be those of shared or written batches.
	FileSlots int
	// Version names its build, if it has told.
	Version string
}

// Workers lists the live workers, oldest first.
func (c *Client) Workers(ctx context.Context) ([]Worker, error) {
	live, err := c.fleet.Workers(ctx)
	workers := make([]Worker, len(live))
	for i, w := range live {
		workers[i] = Worker{
			ID: w.ID, Host: w.Host, PID: w.PID, Concurrency: w.Concurrency, Active: len(w.InHand), Grids: w.Grids, GridsRead: w.GridsRead,
			Started: w.Started, HasDataRoot: w.FileSlots > 0, Seen: w.Seen, Batch: w.Batch, HasOutputRoot: w.OutputRoot != nil,
			FileSlots: w.FileSlots, Version: w.Version,
		}
	}
	return workers, err
}

// A Phase is what a task is doing: "reading", "solving", "writing" or "waiting for Redis".
// Reading is the wait for bytes of input, and solving includes their decoding.
type Phase string

// A Task is one that a worker has in hand.
type Task struct {
	Worker, Host string // the worker's ID, and its host
	Batch        string
	Chunk        int // its number in the batch
	Attempt      int // from 1
	Started      time.Time
	Phase        Phase
	Grids        int // read so far
	// Files describes its input, of which BytesRead of Bytes have been read. It is empty for a batch that is sent by value.
	Files            string
	Bytes, BytesRead int64
}

// Tasks lists the tasks in hand, by batch and number. Workers tell of them once a second.
func (c *Client) Tasks(ctx context.Context) ([]Task, error) {
	live, err := c.fleet.Workers(ctx)
	var tasks []Task
	for _, w := range live {
		for _, t := range w.InHand {
			ref, named := ledger.ParseTaskID(t.ID)
			tasks = append(tasks, Task{
				Worker: w.ID, Host: w.Host, Batch: ref.Name, Chunk: named.Number, Attempt: t.Try, Started: t.Started,
				Phase: Phase(t.Phase), Grids: t.Grids, Files: t.Files, Bytes: t.Bytes, BytesRead: t.Read,
			})
		}
	}
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Or(cmp.Compare(a.Batch, b.Batch), a.Chunk-b.Chunk) })
	return tasks, err
}

// A Failure is a task that has failed, and waits for [Client.Retry].
type Failure struct {
	Chunk int    // its number in the batch
	Files string // as in a Task
	Cause string
}

// Failures returns up to limit of a batch's first failures, and how many it has.
func (c *Client) Failures(ctx context.Context, id string, limit int) (first []Failure, total int, _ error) {
	b, err := c.ledger.Batch(ctx, id)
	if err != nil {
		return nil, 0, inBatch(id, err)
	}
	failed := slices.Sorted(maps.Keys(b.Failures))
	open, err := c.ledger.OpenAmong(ctx, b.Ref, failed[:min(len(failed), max(limit, 0))])
	if err != nil {
		return nil, 0, inBatch(id, err)
	}
	for _, t := range open {
		payload, err := c.ledger.Payload(ctx, b.Ref, t)
		if err != nil {
			return nil, 0, inBatch(id, err)
		}
		first = append(first, Failure{Chunk: t.Number, Files: filesOf(payload), Cause: b.Failures[t.Number]})
	}
	return first, len(failed), nil
}

// filesOf names the files in a task's payload. It is empty if that has none.
func filesOf(payload []byte) string {
	if s, err := task.DecodeShard(payload); err == nil {
		return s.Describe()
	}
	if w, err := task.DecodeWritten(payload); err == nil {
		return w.Describe()
	}
	return ""
}
