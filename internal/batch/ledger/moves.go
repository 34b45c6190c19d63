package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// This file has the moves between the states of an open task. Each does nothing if the task has moved since it was read.

// A Parcel is a task with its payload, which is empty if the task's input is gone.
type Parcel struct {
	Task
	Payload []byte
}

// MaxDue bounds the tasks that Due returns.
const MaxDue = 64

// Due returns the lowest waiting tasks that the batch's window has places for, and atLeast of them even if it is full.
// The task that a draining reader has reached always has a place.
func (l *Ledger) Due(ctx context.Context, ref Ref, atLeast int) (due []Parcel, _ error) {
	reply, err := l.run(ctx, dueScript, ref, redisconn.Args{"most": MaxDue, "at_least": atLeast})
	for three := range slices.Chunk(reply, 3) {
		due = append(due, Parcel{parseTask(number(three[0]), three[1]), []byte(three[2])})
	}
	return due, err
}

// NoteSent records that waiting tasks are now in their queue.
func (l *Ledger) NoteSent(ctx context.Context, ref Ref, sent []Parcel) error {
	var tasks strings.Builder
	for _, t := range sent {
		fmt.Fprintln(&tasks, t.Number, t.Attempt)
	}
	return l.do(ctx, sentScript, ref, redisconn.Args{"tasks": tasks.String()})
}

// SetWindow sets the batch's Window.
func (l *Ledger) SetWindow(ctx context.Context, ref Ref, window int) error {
	return l.do(ctx, windowScript, ref, redisconn.Args{"window": window})
}

func (t Task) args() redisconn.Args {
	return redisconn.Args{"task": t.Number, "attempt": t.Attempt, "state": string(t.State)}
}

// Take gives a task to the batch's own worker. It returns nil if the task has moved.
func (l *Ledger) Take(ctx context.Context, ref Ref, t Task) (*Parcel, error) {
	reply, err := l.run(ctx, takeScript, ref, t.args())
	if len(reply) == 0 {
		return nil, err
	}
	t.State = TaskTaken
	return &Parcel{t, []byte(reply[0])}, nil
}

// A Reason is why a task waits again.
type Reason string

// The reasons for a release.
const (
	NoRoom   Reason = "no room"  // Redis has none for its rows
	Stopping Reason = "stopping" // its worker is
	Surplus  Reason = "surplus"  // the window has shrunk
	Stalled  Reason = "stalled"  // no live worker has it. This is counted
	Retried  Reason = "retried"  // a user has asked. Only this releases a failed task, unless its input is gone
)

// Release makes a task wait for its next attempt, and reports whether it did.
func (l *Ledger) Release(ctx context.Context, ref Ref, t Task, reason Reason) (bool, error) {
	args := t.args()
	args["reason"] = string(reason)
	reply, err := l.run(ctx, releaseScript, ref, args)
	return len(reply) > 0, err
}

// Decline leaves a task to its batch's own worker.
func (l *Ledger) Decline(ctx context.Context, ref Ref, t Task, cause error) error {
	args := t.args()
	args["cause"] = oneLine(cause)
	return l.do(ctx, declineScript, ref, args)
}

func oneLine(cause error) string { return strings.ReplaceAll(cause.Error(), "\n", "; ") }

// These may be in the cause of a failure. Either halts the batch.
var (
	// ErrRootsDiffer means that a worker's root is another place than the enqueuer's.
	ErrRootsDiffer = errors.New("the roots differ")
	// ErrMeetsEveryTask marks any other cause that is not the task's own, such as a full disk.
	ErrMeetsEveryTask = errors.New("every task would fail")
)

// Fail marks a task as failed, and reports whether it did. A later commit clears the mark.
func (l *Ledger) Fail(ctx context.Context, ref Ref, t Task, cause error) (bool, error) {
	args, rootsDiffer := t.args(), errors.Is(cause, ErrRootsDiffer)
	args["cause"] = oneLine(cause)
	args["roots_differ"], args["halts"] = rootsDiffer, rootsDiffer || errors.Is(cause, ErrMeetsEveryTask)
	reply, err := l.run(ctx, failScript, ref, args)
	return len(reply) > 0, err
}
