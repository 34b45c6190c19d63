package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// queued names a task in its queue. By value that queue may be long, and the rows after
// a task that is sent again are waiting. So such a task goes into the highest queue.
func queued(b *ledger.Batch, t ledger.Task) queue.Task {
	priority := b.Priority
	if !b.Kind.NamesFiles() && t.Attempt > 0 {
		priority = queue.Priorities[0]
	}
	return queue.Task{Queue: queue.Name(b.Kind, priority), ID: b.TaskID(t)}
}

// Dispatch is the only sender of tasks. It sends the lowest waiting ones that the batch's window and Redis's room
// allow, and atLeast of them even if the window is full. It returns how many it has sent, and wakes no worker.
//
// A task is enqueued before the ledger notes it. So a crash in between leaves it waiting, and whoever sends it again uses the same ID.
func (f *Fleet) Dispatch(ctx context.Context, b *ledger.Batch, atLeast int) (total int, _ error) {
	page := room.PageOf(b, false)
	for {
		memory, err := f.roomFor(ctx, b, page)
		if err != nil || !memory.FitsPage(page) && !b.Drained {
			return total, err
		}
		due, err := f.Ledger.Due(ctx, b.Ref, max(atLeast-total, 0))
		if err != nil {
			return total, unlessOver(err)
		}
		var sendable []ledger.Parcel
		for _, t := range due {
			if len(t.Payload) == 0 {
				err = cmp.Or(err, f.fail(ctx, b, t.Task, lostInput))
			} else if memory.FitsPage(page) || isNeeded(b, t.Task) {
				sendable, memory = append(sendable, t), memory.WithTask(len(t.Payload))
			}
		}
		if err == nil && len(sendable) > 0 {
			err = f.send(ctx, b, sendable)
		}
		total += len(sendable)
		if err != nil || len(sendable) < ledger.MaxDue {
			return total, unlessOver(err)
		}
	}
}

// DispatchAndRing also wakes the idle workers, and the batch's own.
func (f *Fleet) DispatchAndRing(ctx context.Context, b *ledger.Batch) error {
	_, err := f.Dispatch(ctx, b, 0)
	f.Queue.Ring(ctx)
	return err
}

const lostInput = "its input was deleted or damaged"

func unlessOver(err error) error {
	if ledger.IsOver(err) {
		return nil
	}
	return err
}

// roomFor returns a reading without a limit for a batch that needs no room.
func (f *Fleet) roomFor(ctx context.Context, b *ledger.Batch, page room.Page) (room.Reading, error) {
	if !b.NeedsRoom() {
		return room.Reading{}, nil
	}
	return f.Gauge.ForPage(ctx, page)
}

// isNeeded reports whether a draining reader needs a task's next page, which then always has room.
func isNeeded(b *ledger.Batch, t ledger.Task) bool {
	return b.Needs(ledger.PageID{Task: t.Number, Page: t.Pages})
}

// send keeps the tasks in order, unless the link is so slow that they had better go at once.
func (f *Fleet) send(ctx context.Context, b *ledger.Batch, tasks []ledger.Parcel) error {
	if slices.ContainsFunc(tasks, func(t ledger.Parcel) bool { return t.Attempt > 0 }) {
		f.Queue.Reregister() // what made a task wait again may have cost Redis its list of queues
	}
	senders, sending := errgroup.WithContext(ctx)
	if !f.conn.IsFar(ctx) {
		senders.SetLimit(1)
	}
	for _, t := range tasks {
		senders.Go(func() error { return f.Queue.Send(sending, b.Kind, queued(b, t.Task), t.Payload) })
	}
	if err := senders.Wait(); err != nil {
		return err
	}
	return f.Ledger.NoteSent(ctx, b.Ref, tasks)
}

// queueStates returns the state of each task in its queue.
func (f *Fleet) queueStates(ctx context.Context, b *ledger.Batch, tasks []ledger.Task) ([]queue.State, error) {
	names := make([]queue.Task, len(tasks))
	for i, t := range tasks {
		names[i] = queued(b, t)
	}
	return f.Queue.States(ctx, names)
}

func (f *Fleet) fail(ctx context.Context, b *ledger.Batch, t ledger.Task, cause string) error {
	failed, err := f.Ledger.Fail(ctx, b.Ref, t, errors.New(cause))
	if failed {
		f.conn.Log.Error("a task has failed", "batch", b.Name, "task", t.Number, "cause", cause)
	}
	return err
}
