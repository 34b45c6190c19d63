package fleet

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/test/testenv"
)

func withFleet(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.WorkerLife = time.Hour
		tasks := queue.New(s.Conn)
		l := ledger.New(s.Conn, tasks)
		test(t, fixture{sweeper: newSweeper(New(s.Conn, tasks, l, room.NewGauge(s.Conn, l))), t: t, ctx: s.Ctx})
	})
}

// share returns the fixture of a new shared batch of ten shards, none of which has a task yet.
func (f fixture) share(name, priority string) fixture {
	f.ref = ledger.Ref{Name: name, Generation: "gen"}
	b := testenv.Must(f.ledger.Create(f.ctx, f.ref, ledger.Params{Format: ledger.Shared, Priority: priority, ShardBytes: 1, Slots: 2}, "me"))
	for n := range 10 {
		testenv.Must(f.ledger.Admit(f.ctx, b, 0, []task.Packed{f.shard(n).Pack()}))
	}
	testenv.Check(f.t, f.ledger.Seal(f.ctx, f.ref, 10))
	return f
}

func (f fixture) shard(n int) *task.Shard {
	s := task.Shard{Batch: f.ref.Name, Generation: "gen", Number: n, Last: n, Files: []task.File{{Path: fmt.Sprint(n)}}}
	return new(testenv.Must(task.DecodeShard(s.Pack().Payload)))
}

func (f fixture) close(n int) {
	testenv.Must(f.ledger.CommitPage(f.ctx, f.shard(n), ledger.Page{Rows: []byte("rows"), Counts: &record.Counts{}, Closing: &task.Closing{Pages: 1}}))
}

// expectSent checks all the tasks that the batch has had, in the order of their queue.
func (f fixture) expectSent(shards ...int) {
	f.t.Helper()
	var want []string
	for _, n := range slices.Backward(shards) {
		want = append(want, fmt.Sprintf("b:gen:%d:0", n))
	}
	if got := f.conn.LRange(f.ctx, "asynq:{snakeq-shared-low}:pending", 0, -1).Val(); !slices.Equal(got, want) {
		f.t.Fatalf("the queue has %v, want %v", got, want)
	}
}

func TestABatchHasNoMoreTasksThanTheFleetHasSlots(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		f = f.share("b", "low")
		for range 2 {
			testenv.Check(t, f.ledger.SendDue(f.ctx, f.ref))
		}
		f.expectSent(0, 1)
		f.close(1)
		testenv.Check(t, f.ledger.SendDue(f.ctx, f.ref))
		f.expectSent(0, 1, 2)

		// The sweeper follows the fleet's size, and sends what a worker of an older release does not.
		f.Join(f.ctx, Worker{ID: "a", Shards: 3})
		f.Join(f.ctx, Worker{ID: "other", Shards: 50, Batch: "other"})
		f.expectSent(0, 1, 2, 3)
		f.close(0)
		testenv.Check(t, f.sweep(f.ctx, ledger.Formats...))
		f.expectSent(0, 1, 2, 3, 4)

		testenv.Check(t, f.ledger.SendInPlaceOf(f.ctx, f.ref, 2))
		f.expectSent(0, 1, 2, 3, 4, 5)
		testenv.Check(t, f.ledger.Cancel(f.ctx, f.batch()))
		testenv.Check(t, f.ledger.SendDue(f.ctx, f.ref))
		f.expectSent(0, 1)
	})
}

func TestOutlooks(t *testing.T) {
	withFleet(t, func(t *testing.T, f fixture) {
		low, normal, high := f.share("low", "low"), f.share("normal", "normal"), f.share("high", "high")
		high.close(0)
		outlook := func(of fixture) Outlook { return testenv.Must(f.Survey(f.ctx, of.batch())).Outlook(f.ctx, of.batch()) }
		testenv.Must(f.announce(f.ctx, Worker{
			ID: "a", Shards: 3, Tasks: []string{"normal:gen:0:0", "high:gen:0:0", "high:gen:1:0"},
			InHand: []Task{{ID: "normal:gen:0:0"}, {ID: "high:gen:0:0", Read: 100}, {ID: "high:gen:1:0", Read: 50, Stored: 20}},
			Paces:  map[string]meter.Work{"high": {Bytes: 5}},
		}))
		testenv.Must(f.announce(f.ctx, Worker{ID: "b", Shards: 1, Paces: map[string]meter.Work{"high": {Bytes: 2}}}))
		got := []Outlook{outlook(low), outlook(normal), outlook(high)}
		if want := []Outlook{{Behind: "high"}, {}, {Pace: meter.Work{Bytes: 7}, Unstored: 30}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
