package ledger

import (
	"errors"
	"slices"
	"testing"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/test/testenv"
)

// due checks which tasks are due, and returns them.
func (f fixture) due(atLeast int, want ...int) []Parcel {
	f.t.Helper()
	due := testenv.Must(f.Due(f.ctx, f.ref, atLeast))
	var got []int
	for _, t := range due {
		got = append(got, t.Number)
		if !slices.Equal(t.Payload, f.tasks[t.Number].Payload) {
			f.t.Errorf("task %d has the payload %q", t.Number, t.Payload)
		}
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the tasks %v are due, want %v", got, want)
	}
	return due
}

func (f fixture) send(want ...int) {
	f.t.Helper()
	testenv.Check(f.t, f.NoteSent(f.ctx, f.ref, f.due(0, want...)))
}

func (f fixture) release(t Task, reason Reason) bool {
	return testenv.Must(f.Release(f.ctx, f.ref, t, reason))
}

func (f fixture) fail(t Task, cause error) bool { return testenv.Must(f.Fail(f.ctx, f.ref, t, cause)) }

func TestTheWindowBoundsTheTasksThatAreSent(t *testing.T) {
	withBatch(t, func(_ *testing.T, f fixture) {
		f.admitFirst(4)
		f.send(0, 1)
		f.due(0)
		f.due(1, 2)
		f.commit(f.tasks[1])
		f.send(2)
		f.release(f.open()[0], NoRoom)
		f.due(0, 0)
		f.fail(f.open()[0], errors.New("bad luck"))
		f.send(3)
	})
}

func TestTheTaskOfADrainingReaderHasAPlaceInAFullWindow(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.send(0, 1)
		testenv.Check(t, f.NoteSent(f.ctx, f.ref, f.due(1, 2)))
		f.release(f.open()[0], NoRoom)
		f.due(0)
		testenv.Check(t, f.Drain(f.ctx, f.ref, nil, PageID{}))
		f.send(0)
	})
}

func TestATaskThatHasMovedIsLeftAlone(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.send(0, 1)
		stale := f.open()[1]
		f.release(stale, Stalled)
		if f.release(stale, Stalled) || f.fail(stale, errors.New("old news")) || testenv.Must(f.Take(f.ctx, f.ref, stale)) != nil {
			t.Error("an earlier attempt has moved the task")
		}
		if got := f.open()[1]; got.State != TaskWaiting || got.Attempt != 1 || got.Stalls != 1 {
			t.Errorf("the task is %+v", got)
		}

		sent := f.open()[0]
		testenv.Must(f.Take(f.ctx, f.ref, sent))
		if f.release(sent, Surplus) {
			t.Error("a task that its own worker has taken was released as one in the queue")
		}
	})
}

func TestATaskMayRunBeforeTheLedgerHasNotedIt(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		due := f.due(0, 0, 1)
		f.release(Task{Number: 0}, NoRoom)
		f.fail(Task{Number: 1}, errors.New("bad luck"))
		testenv.Check(t, f.NoteSent(f.ctx, f.ref, due))
		if got := f.open(); got[0].State != TaskWaiting || got[1].State != TaskFailed {
			t.Errorf("the tasks are %+v", got)
		}
	})
}

func TestOnlyARetryReleasesAFailedTask(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.fail(f.open()[1], errors.New("bad luck"))
		if f.release(Task{Number: 1}, Stopping) {
			t.Error("a worker has released it")
		}
		if b := f.now(); b.State != Failed || b.Problem() != "task 1: bad luck" {
			t.Errorf("the batch is %s: %s", b.State, b.Problem())
		}
		f.conn.Del(f.ctx, f.ref.input(1))
		if f.release(f.open()[1], Retried) {
			t.Error("it was released without its input")
		}
		f.admitFirst(3)
		f.release(f.open()[1], Retried)
		f.expect(Submitting, 3, 0)
		f.send(0, 1)
	})
}

func TestAFailureThatWouldMeetEveryTaskHaltsTheBatch(t *testing.T) {
	for name, end := range map[string]func(f fixture){
		"retried":   func(f fixture) { f.release(f.open()[0], Retried) },
		"committed": func(f fixture) { f.commit(f.tasks[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			withBatch(t, func(t *testing.T, f fixture) {
				f.fail(f.open()[0], fault.Mark(errors.New("no space"), ErrMeetsEveryTask))
				f.due(1)
				if f.now().Runnable() {
					t.Error("the batch still has work for a worker")
				}
				end(f)
				if due := testenv.Must(f.Due(f.ctx, f.ref, 0)); len(due) != 2 {
					t.Errorf("%d tasks are due", len(due))
				}
			})
		})
	}
}
