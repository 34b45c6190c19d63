package fleet

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/test/testenv"
)

func withFleet(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.WorkerLife = time.Hour
		test(t, fixture{sweeper: newSweeper(testenv.Must(Open(s.Ctx, s.Conn))), t: t, ctx: s.Ctx})
	})
}

// share returns the fixture of a new shared batch of ten tasks, none of which has been sent.
func (f fixture) share(name, priority string) fixture {
	f.ref = ledger.Ref{Name: name, Generation: "gen"}
	b := testenv.Must(f.Ledger.Create(f.ctx, f.ref, ledger.Params{Kind: task.KindShared, Priority: priority, Window: 2}, "me"))
	for n := range 10 {
		testenv.Check(f.t, f.Ledger.Admit(f.ctx, b, []task.Packed{f.shard(n).Pack()}))
	}
	testenv.Check(f.t, f.Ledger.Seal(f.ctx, f.ref, 10))
	return f
}

func (f fixture) shard(n int) *task.Shard {
	s := task.Shard{Batch: f.ref.Name, Generation: "gen", Number: n, Last: n, Files: []task.File{{Path: fmt.Sprint(n)}}}
	return new(testenv.Must(task.DecodeShard(s.Pack().Payload)))
}

func (f fixture) close(n int) {
	testenv.Must(f.Ledger.Commit(f.ctx, f.ref, ledger.Commit{Task: n, Digest: f.shard(n).Digest, Counts: &record.Counts{}, Closing: new(task.Closing)}))
}

func (f fixture) dispatch(atLeast int) { testenv.Must(f.Dispatch(f.ctx, f.batch(), atLeast)) }

// expectSent checks all the tasks that the batch has had, in the order of their queue.
func (f fixture) expectSent(shards ...int) {
	f.t.Helper()
	var want []string
	for _, n := range slices.Backward(shards) {
		want = append(want, fmt.Sprintf("b:gen:%d:0", n))
	}
	if got := f.conn.LRange(f.ctx, "asynq:{snakeq-files-low}:pending", 0, -1).Val(); !slices.Equal(got, want) {
		f.t.Fatalf("the queue has %v, want %v", got, want)
	}
}

func TestABatchHasNoMoreTasksThanTheFleetHasSlots(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		f = f.share("b", "low")
		for range 2 {
			f.dispatch(0)
		}
		f.expectSent(0, 1)
		f.close(1)
		f.dispatch(0)
		f.expectSent(0, 1, 2)

		// The sweeper follows the fleet's size, and sends what a worker has not.
		f.Join(f.ctx, Worker{ID: "a", FileSlots: 3})
		f.Join(f.ctx, Worker{ID: "other", FileSlots: 50, Batch: "other"})
		f.expectSent(0, 1, 2, 3)
		f.close(0)
		testenv.Check(t, f.sweep(f.ctx))
		f.expectSent(0, 1, 2, 3, 4)

		f.dispatch(1)
		f.expectSent(0, 1, 2, 3, 4, 5)
		testenv.Check(t, f.Cancel(f.ctx, f.batch()))
		f.dispatch(0)
		f.expectSent()
	})
}

func TestTheTasksThatWereSentForALargerFleetWaitAgain(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		f = f.share("b", "low")
		f.Join(f.ctx, Worker{ID: "large", FileSlots: 6})
		f.Join(f.ctx, Worker{ID: "small", FileSlots: 2})
		f.expectSent(0, 1, 2, 3, 4, 5, 6, 7)
		testenv.Check(t, f.leave(f.ctx, "large"))
		testenv.Check(t, f.sweep(f.ctx))
		if b := f.batch(); b.Sent != 2 || b.Waiting != 8 {
			t.Errorf("%d tasks are sent and %d wait, want 2 and 8", b.Sent, b.Waiting)
		}
		if got := f.open()[2]; got.State != ledger.TaskWaiting || got.Attempt != 1 {
			t.Errorf("the third task is %+v, so the one in the queue would run", got)
		}
	})
}

func TestABatchsOwnWorkerTakesTheLowestTasksThatNoWorkerHas(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		f = f.share("b", "low")
		f.dispatch(0)
		f.markActive()
		var got []int
		for _, taken := range testenv.Must(f.Take(f.ctx, f.batch(), Wanted{Most: 3})) {
			got = append(got, taken.Number)
		}
		if !slices.Equal(got, []int{1, 2, 3}) {
			t.Errorf("it has taken %v", got)
		}
		f.expectSent(0, 1)

		// Alone, it needs no queue.
		alone := f.share("alone", "low")
		f.Join(f.ctx, Worker{ID: "own", FileSlots: 2, Batch: "alone"})
		if b := alone.batch(); b.Sent > 0 {
			t.Errorf("%d tasks are sent", b.Sent)
		}
	})
}

func TestAnOwnWorkerTakesWhatIsDeclinedOrOverdue(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		f = f.share("b", "low")
		f.conn.HSet(f.ctx, f.ref.Record(), "attended", 1)
		f.conn.HDel(f.ctx, f.ref.Record(), "sealed")
		expectTaken := func(want Wanted, numbers ...int) {
			t.Helper()
			var got []int
			for _, taken := range testenv.Must(f.Take(f.ctx, f.batch(), want)) {
				got = append(got, taken.Number)
			}
			if !slices.Equal(got, numbers) {
				t.Errorf("it has taken %v, want %v", got, numbers)
			}
		}
		f.dispatch(0)
		f.markActive()
		testenv.Check(t, f.Ledger.Decline(f.ctx, f.ref, ledger.Task{Number: 1}, errors.New("no such file")))
		f.dispatch(0)
		f.expectSent(0, 1, 2) // the declined task is not sent again
		if b := f.batch(); b.Declined[1] != "no such file" || b.State == ledger.Failed {
			t.Errorf("the batch is %s, and has the declined tasks %v", b.State, b.Declined)
		}
		expectTaken(Wanted{Most: 1}, 1)
		if left := f.batch().Declined; len(left) > 0 {
			t.Errorf("%v are still declined", left)
		}
		for n := 2; n < 10; n++ {
			f.close(n)
		}
		expectTaken(Wanted{Most: 2})
		expectTaken(Wanted{Most: 2, InHand: map[int]bool{1: true}, OverdueBytes: 1}, 0)
		if err := f.Ledger.Seal(f.ctx, f.ref, 10); !errors.Is(err, ledger.ErrLostWrite) {
			t.Errorf("with open tasks, a seal gave %v", err)
		}
	})
}

func TestOutlooks(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		low, normal, high := f.share("low", "low"), f.share("normal", "normal"), f.share("high", "high")
		high.close(0)
		outlook := func(of fixture) Outlook { return testenv.Must(f.Survey(f.ctx, of.batch())).Outlook(f.ctx, of.batch()) }
		testenv.Must(f.announce(f.ctx, Worker{
			ID: "a", FileSlots: 3,
			InHand: []Claim{{ID: "normal:gen:0:0"}, {ID: "high:gen:0:0", Read: 100}, {ID: "high:gen:1:0", Read: 50, Stored: 20}},
			Paces:  map[string]meter.Work{"high": {Bytes: 5}},
		}))
		testenv.Must(f.announce(f.ctx, Worker{ID: "b", FileSlots: 1, Paces: map[string]meter.Work{"high": {Bytes: 2}}}))
		got := []Outlook{outlook(low), outlook(normal), outlook(high)}
		if want := []Outlook{{Behind: "high"}, {}, {Pace: meter.Work{Bytes: 7}, Unstored: 30}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
