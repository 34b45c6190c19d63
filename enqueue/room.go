package enqueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// An admission is the first of some tasks, which the ledger has taken.
type admission struct {
	before *ledger.Batch
	count  int
}

// admit is the back pressure: it waits until at least the first task has been admitted.
func (s *submission) admit(ctx context.Context, tasks []task.Packed) (admission, error) {
	s.waiter.progress()
	var lastHope time.Time
	for {
		var a admission
		var memory *room.Reading // set if memory is what is lacking
		err := s.conn.Retry(ctx, func() (err error) {
			a, memory, err = s.tryAdmit(ctx, tasks)
			return err
		})
		if err != nil || a.count > 0 {
			return a, err
		}

		b := a.before
		switch {
		case b.Open() > 0 && !b.Runnable():
			return a, incomplete(b)
		case memory == nil:
			// The batch has its fill of waiting tasks, or another enqueuer has the lock.
		case !memory.CouldEverFit(tasks[0]):
			return a, fmt.Errorf("%w: a task of %s needs a maxmemory of four times that, and it has %s",
				ErrFull, megabytes(int64(len(tasks[0].Data))), megabytes(memory.Limit))
		case lastHope.IsZero() || memory.WillFit(tasks[0]) || readerMayMakeRoom(b):
			lastHope = time.Now()
		case time.Since(lastHope) > s.conn.Timings.Grace: // Redis has had time to shrink its buffers
			return a, noRoom(*memory)
		}
		if err := s.waiter.pause(ctx, b, memory != nil && b.Open() == 0); err != nil {
			return a, err
		}
	}
}

func noRoom(memory room.Reading) error {
	return fault.Advise(fmt.Errorf("%w: %s of %s are in use or owed to rows",
		ErrFull, megabytes(memory.Used+memory.Growth), megabytes(memory.Limit)), freeAdvice)
}

// tryAdmit admits as many tasks as fit now. If none does for lack of memory, it returns the reading.
func (s *submission) tryAdmit(ctx context.Context, tasks []task.Packed) (a admission, lacking *room.Reading, err error) {
	b, err := s.ledger.Reread(ctx, s.record.Ref)
	switch {
	case err != nil:
		return a, nil, err
	case b.State == ledger.Cancelled:
		return a, nil, ErrCancelled
	case b.Damage != "":
		return a, nil, incomplete(b)
	}
	a.before = b
	// Tasks that the ledger knows had their room when they were first admitted.
	known := min(max(b.Tasks-tasks[0].Number, 0), len(tasks))
	fresh := withinBacklog(b, s.backlog, tasks[known:])
	count := known
	if len(fresh) > 0 && known == 0 {
		if s.conn.HasLimit() {
			locked, err := s.gauge.TryLock(ctx, s.enqueuer)
			if err != nil || !locked {
				return a, nil, err
			}
			defer s.gauge.Unlock(ctx, s.enqueuer)
		}
		reading, err := s.gauge.Read(ctx, func(r room.Reading) bool { return r.FitTasks(fresh, b.Backlog) == len(fresh) })
		if err := errors.Join(err, reading.Unsafe()); err != nil {
			return a, nil, err
		}
		count = reading.FitTasks(fresh, b.Backlog)
		if count == 0 && b.Open() == 0 && reading.FitsAlone(fresh[0]) {
			count = 1
		}
		if count == 0 {
			return a, &reading, nil
		}
		defer s.gauge.Reserve(ctx, fresh[:count])
	}
	if count == 0 {
		return a, nil, nil
	}
	if err = s.ledger.Admit(ctx, b, tasks[:count]); err == nil {
		a.count = count
	}
	return a, nil, err
}

// withinBacklog returns the tasks that keep a batch within its own bounds. One may always wait.
func withinBacklog(b *ledger.Batch, maxBacklog int64, tasks []task.Packed) []task.Packed {
	backlog := b.Backlog
	for n, c := range tasks {
		backlog += int64(len(c.Data))
		if open := b.Open() + n; open > 0 && (backlog > maxBacklog || open >= ledger.MaxOpen) {
			return tasks[:n]
		}
	}
	return tasks
}

// readerMayMakeRoom reports whether the batch has rows that a reader is going to free. One whose
// rows have no room reserved always waits, since a reader that drains it may yet come, unless it is attended.
func readerMayMakeRoom(b *ledger.Batch) bool {
	mayGetReader := b.Tasks > 0 && b.NeedsRoom() && !b.Attended
	return mayGetReader || b.Drained && b.DrainedTo.Task < b.Tasks
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/(1<<20)) }
