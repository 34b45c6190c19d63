package fleet

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a sealed batch of one chunk, whose task waits. Nothing is given any grace.
type fixture struct {
	*sweeper
	t   *testing.T
	ctx context.Context
	ref ledger.Ref
}

func withBatch(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Grace, s.Conn.Timings.WorkerLife = 0, time.Hour
		tasks := queue.New(s.Conn)
		l := ledger.New(s.Conn, tasks)
		f := fixture{newSweeper(New(s.Conn, tasks, l, room.NewGauge(s.Conn, l))), t, s.Ctx, ledger.Ref{Name: "b", Generation: "gen"}}
		b := testenv.Must(f.ledger.Create(f.ctx, f.ref, ledger.Params{Priority: "low"}, "me"))
		open := testenv.Must(f.ledger.Admit(f.ctx, b, 0, testenv.Chunks("b", "gen", 1, 1)))
		testenv.Check(t, f.ledger.Revive(f.ctx, b, open[0]))
		testenv.Check(t, f.ledger.Seal(f.ctx, f.ref, 1))
		test(t, f)
	})
}

func (f fixture) batch() *ledger.Batch { return testenv.Must(f.ledger.Reread(f.ctx, f.ref)) }

func (f fixture) task() queue.Task {
	return f.batch().Task(testenv.Must(f.ledger.OpenChunks(f.ctx, f.ref))[0])
}

func (f fixture) markActive() {
	f.conn.HSet(f.ctx, "asynq:{"+f.task().Queue+"}:t:"+f.task().ID, "state", "active")
}

func (f fixture) sweepTo(id, problem string) {
	f.t.Helper()
	testenv.Check(f.t, f.sweep(f.ctx, ledger.Formats...))
	if got := f.batch().Problem(); f.task().ID != id || !strings.Contains(got, problem) || (got == "") != (problem == "") {
		f.t.Fatalf("the task is %s and the problem %q, want %s and %q", f.task().ID, got, id, problem)
	}
}

func TestOnlyAnUnclaimedTaskIsCopied(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.sweepTo("b:gen:0:0", "")
		f.markActive()
		testenv.Must(f.announce(f.ctx, Worker{ID: "slow", Tasks: []string{"b:gen:0:0"}}))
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
		f.sweepTo("b:gen:0:4", "5 workers in turn")
	})
}

func TestATaskThatNoQueueListsIsCopied(t *testing.T) {
	withBatch(t, func(_ *testing.T, f fixture) {
		f.conn.Del(f.ctx, "asynq:{snakeq-low}:pending")
		f.sweepTo("b:gen:0:1", "")
	})
}

func TestATaskOrItsDataIsGone(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.queue.Delete(f.task()))
		f.sweepTo("b:gen:0:0", "deleted or lost")
		testenv.Check(t, f.ledger.Revive(f.ctx, f.batch(), ledger.OpenChunk{}))
		f.markActive()
		f.conn.Del(f.ctx, "snakeq:v1:batch:{b}:gen:chunk:0")
		f.sweepTo("b:gen:0:0", "its data was deleted")
	})
}

func TestAnAbandonedBatchIsRemoved(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		for _, name := range []string{"old", "recent"} {
			ref := ledger.Ref{Name: name, Generation: "gen"}
			testenv.Must(f.ledger.Create(f.ctx, ref, ledger.Params{TTL: time.Second}, "me"))
			testenv.Check(t, f.ledger.Leave(f.ctx, ref, "me", 0))
		}
		f.conn.HIncrBy(f.ctx, "snakeq:v1:batch:{old}", "touched", -(25 * time.Hour).Milliseconds())
		testenv.Check(t, f.sweep(f.ctx, ledger.Formats...))
		if left := testenv.Must(f.ledger.Batches(f.ctx)); len(left) != 2 || left[1].Name != "recent" {
			t.Errorf("%d batches are left", len(left))
		}
	})
}

func TestOneWorkerIsElected(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		sweeps := func(id string) []ledger.Format { return testenv.Must(f.announce(f.ctx, Worker{ID: id})) }
		if !slices.Equal(sweeps("a"), ledger.Formats) || len(sweeps("b")) > 0 || len(testenv.Must(f.Workers(f.ctx))) != 2 {
			t.Error("the first of two workers does not sweep alone")
		}
		testenv.Check(t, f.leave(f.ctx, "a"))
		if !slices.Equal(sweeps("b"), ledger.Formats) {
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
		f.conn.Set(f.ctx, "asynq:{snakeq-high}:paused", 1, 0)
		expect("")
		f.markActive()
		f.sweepTo("b:gen:0:1", "")
		expect(QueuePaused) // the copy is in the high queue
	})
}

func TestATaskThatABatchsOwnWorkerHasDiedWithIsCopied(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.ledger.NoteOwnWorker(f.ctx, f.ref))
		testenv.Must(f.ledger.TakeTask(f.ctx, f.batch(), testenv.Must(f.ledger.WaitingChunks(f.ctx, f.batch()))[0]))
		f.sweepTo("b:gen:0:1", "")
	})
}
