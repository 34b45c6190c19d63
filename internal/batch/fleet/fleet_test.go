package fleet

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a sealed batch of one task, which is in its queue. Nothing is given any grace.
type fixture struct {
	*sweeper
	t   *testing.T
	ctx context.Context
	ref ledger.Ref
}

func withBatch(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Grace, s.Conn.Timings.WorkerLife = 0, time.Hour
		f := fixture{sweeper: newSweeper(testenv.Must(Open(s.Ctx, s.Conn))), t: t, ctx: s.Ctx, ref: ledger.Ref{Name: "b", Generation: "gen"}}
		b := testenv.Must(f.Ledger.Create(f.ctx, f.ref, ledger.Params{Kind: task.KindByValue, Priority: "low", Window: ledger.MaxOpen}, "me"))
		testenv.Check(t, f.Ledger.Admit(f.ctx, b, testenv.Chunks("b", "gen", 1, 1)))
		testenv.Must(f.Dispatch(f.ctx, b, 0))
		testenv.Check(t, f.Ledger.Seal(f.ctx, f.ref, 1))
		test(t, f)
	})
}

func (f fixture) batch() *ledger.Batch { return testenv.Must(f.Ledger.Reread(f.ctx, f.ref)) }

func (f fixture) open() []ledger.Task { return testenv.Must(f.Ledger.OpenTasks(f.ctx, f.ref)) }

func (f fixture) task() queue.Task {
	return queued(f.batch(), f.open()[0])
}

func (f fixture) markActive() {
	f.conn.HSet(f.ctx, "asynq:{"+f.task().Queue+"}:t:"+f.task().ID, "state", "active")
}

func (f fixture) sweepTo(id, problem string) {
	f.t.Helper()
	testenv.Check(f.t, f.sweep(f.ctx))
	if got := f.batch().Problem(); f.task().ID != id || !strings.Contains(got, problem) || (got == "") != (problem == "") {
		f.t.Fatalf("the task is %s and the problem %q, want %s and %q", f.task().ID, got, id, problem)
	}
}

func TestOnlyAnUnclaimedTaskIsSentAgain(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.sweepTo("b:gen:0:0", "")
		f.markActive()
		testenv.Must(f.announce(f.ctx, Worker{ID: "slow", InHand: []Claim{{ID: "b:gen:0:0"}}}))
		f.sweepTo("b:gen:0:0", "")
		testenv.Check(t, f.leave(f.ctx, "slow"))
		f.conn.Timings.Grace = time.Hour
		f.sweepTo("b:gen:0:0", "")
		f.conn.Timings.Grace = 0
		for _, attempt := range "1234" {
			f.markActive()
			f.sweepTo("b:gen:0:"+string(attempt), "")
		}
		f.markActive()
		f.sweepTo("b:gen:0:4", "5 workers in a row")
	})
}

func TestATaskThatNoQueueListsIsSentAgain(t *testing.T) {
	withBatch(t, func(_ *testing.T, f fixture) {
		f.conn.Del(f.ctx, "asynq:{snakeq-grids-low}:pending")
		f.sweepTo("b:gen:0:1", "")
	})
}

func TestATaskOrItsInputIsGone(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.Queue.Delete(f.task()))
		f.sweepTo("b:gen:0:0", "deleted or lost")
		testenv.Must(f.Retry(f.ctx, f.batch(), f.open()))
		f.sweepTo("b:gen:0:1", "")
		f.markActive()
		f.conn.Del(f.ctx, "snakeq:v1:batch:{b}:gen:input:0")
		f.sweepTo("b:gen:0:2", "its input was deleted")
	})
}

func TestAnAbandonedBatchIsRemoved(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		for _, name := range []string{"old", "recent"} {
			ref := ledger.Ref{Name: name, Generation: "gen"}
			testenv.Must(f.Ledger.Create(f.ctx, ref, ledger.Params{TTL: time.Second}, "me"))
			testenv.Check(t, f.Ledger.Leave(f.ctx, ref, "me"))
		}
		f.conn.HIncrBy(f.ctx, "snakeq:v1:batch:{old}", "touched", -(25 * time.Hour).Milliseconds())
		testenv.Check(t, f.sweep(f.ctx))
		if left := testenv.Must(f.Ledger.Batches(f.ctx)); len(left) != 2 || left[1].Name != "recent" {
			t.Errorf("%d batches are left", len(left))
		}
	})
}

func TestOneWorkerIsElected(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		sweeps := func(id string) bool { return testenv.Must(f.announce(f.ctx, Worker{ID: id})) }
		if !sweeps("a") || sweeps("b") || len(testenv.Must(f.Workers(f.ctx))) != 2 {
			t.Error("the first of two workers does not sweep alone")
		}
		testenv.Check(t, f.leave(f.ctx, "a"))
		if !sweeps("b") {
			t.Error("nobody took over")
		}
		f.conn.Timings.WorkerLife = 0
		if live := testenv.Must(f.Workers(f.ctx)); len(live) > 0 {
			t.Errorf("silent workers are listed: %v", live)
		}
	})
}

func TestHoldups(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		expect := func(want Holdup) {
			t.Helper()
			if got := testenv.Must(f.Survey(f.ctx, f.batch())).Outlook(f.ctx, f.batch()).Holdup; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		expect(NoWorker)
		testenv.Must(f.announce(f.ctx, Worker{ID: "a"}))
		f.conn.Set(f.ctx, "asynq:{snakeq-grids-high}:paused", 1, 0)
		expect("")
		f.markActive()
		f.sweepTo("b:gen:0:1", "")
		expect(QueuePaused) // its next attempt is in the high queue
	})
}

func TestATaskThatABatchsOwnWorkerHasDiedWithIsSentAgain(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		testenv.Must(f.Take(f.ctx, f.batch(), Wanted{Most: 1}))
		f.sweepTo("b:gen:0:1", "")
	})
}
