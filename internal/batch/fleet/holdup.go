package fleet

import (
	"context"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A Holdup is something other than work that keeps a batch from going on.
type Holdup string

// A batch's holdup is the first of these that holds.
const (
	RedisFull    Holdup = "Redis full"
	QueuePaused  Holdup = "queue paused"
	NoWorker     Holdup = "no worker"
	NoOutputRoot Holdup = "no worker has an output root"
	NoDataRoot   Holdup = "no worker has a data root"
)

// A Survey is what may hold batches up, at one moment.
type Survey struct {
	// Refusal is why Redis takes no writes, if the reason is transient.
	Refusal error

	ledger  *ledger.Ledger
	full    bool
	reading room.Reading
	paused  map[string]bool
	workers []Worker
	// served has the batches that the workers have tasks of, once it is needed.
	served map[ledger.Ref]*ledger.Batch
}

// Survey looks at Redis, the queues and the workers, as far as that can matter to some batches.
func (f *Fleet) Survey(ctx context.Context, batches ...*ledger.Batch) (*Survey, error) {
	s := &Survey{ledger: f.Ledger}
	// Any other refusal is for a user who may only read.
	refusal := f.conn.ProbeWrite(ctx)
	s.full = redisconn.IsFull(refusal)
	if redisconn.IsTransient(refusal) {
		s.Refusal = refusal
	}
	var err error
	if s.paused, err = f.Queue.Paused(ctx, queue.Names(task.Kinds...)); redisconn.IsTransient(err) {
		return nil, err
	}
	if slices.ContainsFunc(batches, mayLackRoom) {
		if s.reading, err = f.Gauge.Read(ctx, room.Reading.StopsNothing); err != nil {
			return nil, err
		}
	}
	s.workers, err = f.Workers(ctx)
	return s, err
}

func mayLackRoom(b *ledger.Batch) bool {
	return b.State == ledger.Submitting && b.Open() == 0 || b.NeedsRoom() && b.Runnable()
}

// holdup returns what holds up one of the survey's batches, or "".
func (s *Survey) holdup(ctx context.Context, b *ledger.Batch) Holdup {
	switch {
	case s.full && (b.Runnable() || b.State == ledger.Submitting):
		return RedisFull
	case b.State == ledger.Submitting && b.Open() == 0 && s.reading.StopsEnqueuers():
		return RedisFull
	case !b.Runnable():
		return ""
	case b.NeedsRoom() && !s.reading.FitsPage(room.PageOf(b, b.State == ledger.Submitting)):
		return RedisFull
	case s.hasPausedTask(ctx, b):
		return QueuePaused
	}
	return s.lacking(b)
}

// lacking returns what the worker lacks that is nearest to taking a batch's tasks.
func (s *Survey) lacking(b *ledger.Batch) Holdup {
	for _, holdup := range []Holdup{"", NoDataRoot, NoOutputRoot} {
		if slices.ContainsFunc(s.workers, func(w Worker) bool { return w.lacks(b.Kind, b.Name) == holdup }) {
			return holdup
		}
	}
	return NoWorker
}

// HasWorker reports whether any worker is alive that takes tasks from the queues.
func (s *Survey) HasWorker() bool {
	return slices.ContainsFunc(s.workers, func(w Worker) bool { return w.Batch == "" })
}

// IsPaused reports whether any queue of some kinds is.
func (s *Survey) IsPaused(kinds ...task.Kind) bool {
	return slices.ContainsFunc(queue.Names(kinds...), func(name string) bool { return s.paused[name] })
}

func (s *Survey) hasPausedTask(ctx context.Context, b *ledger.Batch) bool {
	if s.paused[queue.Name(b.Kind, b.Priority)] {
		return true
	}
	// A task that is sent again may be in the highest queue, whatever the batch's priority.
	if !s.paused[queue.Name(b.Kind, queue.Priorities[0])] {
		return false
	}
	open, _ := s.ledger.OpenTasks(ctx, b.Ref) // after an error, none is known to be held up
	return slices.ContainsFunc(open, func(t ledger.Task) bool { return s.paused[queued(b, t).Queue] })
}
