package enqueue_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

func withLimit(t *testing.T, limit string) (fixture, *testenv.Redis) {
	t.Parallel()
	r := testenv.StartRedis(t, "--maxmemory", limit)
	return newFixture(t, testenv.Connect(t, enqueue.Redis{URL: r.Addr})), r
}

func (f fixture) submit(records []gridfile.Record) error {
	return testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{})).Submit(f.Ctx, slices.Values(records))
}

func TestASubmissionReadsNoOtherBatchWhileThereIsRoom(t *testing.T) {
	f, r := withLimit(t, "64mb")
	for range 200 {
		testenv.Check(t, f.submit(f.records[:3]))
	}
	other := newFixture(t, f.Store)
	r.Client.ConfigResetStat(f.Ctx)
	testenv.Check(t, other.submit(f.records[:3]))
	if calls := r.Calls(t, "hgetall"); calls == 0 || calls > 10 {
		t.Errorf("%d batches were read", calls)
	}
}

func TestRoomIsReservedForTheRowsOfEveryClient(t *testing.T) {
	f, r := withLimit(t, "12mb")
	// Their rows are four times as large as these grids.
	tiny := slices.Repeat([]gridfile.Record{{Grid: testenv.Must(grid.FromBits(2, 2, []byte{0, 0}))}}, 20_000)
	for i := range tiny {
		tiny[i].Index = i
	}
	admitted := 0
	for ; admitted < 20; admitted++ {
		other := newFixture(t, f.Store)
		ctx, cancel := context.WithTimeout(f.Ctx, time.Second)
		err := testenv.Must(other.Open(f.Ctx, enqueue.BatchOptions{NoCache: true})).Submit(ctx, slices.Values(tiny))
		cancel()
		other.Close()
		if err != nil {
			break
		}
	}
	f.startWorker(worker.Options{})
	testenv.Eventually(t, "every grid has its row", func() bool {
		return !slices.ContainsFunc(testenv.Must(f.Batches(f.Ctx)), func(b enqueue.Status) bool { return b.Done < b.Total })
	})
	if refused := r.Info(t, "errorstat_OOM"); admitted == 20 || refused != "" {
		t.Errorf("%d batches were admitted, and Redis refused %q", admitted, refused)
	}
}

func TestASubmissionWaitsAtItsBacklog(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		batch := testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: "b", Backlog: 1}))
		sent := make(chan error, 1)
		go func() { sent <- batch.Submit(f.Ctx, slices.Values(f.records)) }()
		testenv.Eventually(t, "it says why it waits", func() bool { return strings.Contains(f.Log.String(), "no worker is alive") })
		if got := f.status(); got.Total != 2000 {
			t.Errorf("more than one task waits: %+v", got)
		}
		f.startWorker(worker.Options{})
		testenv.Check(t, <-sent)
		f.finish(enqueue.ResultsOptions{})
	})
}

func TestAnswerDoesNotWaitForASilentRedis(t *testing.T) {
	t.Parallel()
	silent := testenv.StartProxy(t, testenv.StartRedis(t).Addr, testenv.Faults{})
	f := newFixture(t, testenv.Connect(t, enqueue.Redis{URL: silent.Addr}))
	silent.Set(testenv.Faults{Hold: "\r\n"})
	ctx, cancel := context.WithTimeout(f.Ctx, 15*time.Second) // less than one read may take
	defer cancel()
	answered := 0
	uncached, err := f.Answer(ctx, slices.Values(f.records[:3]), enqueue.AnswerOptions{}, func(rows []enqueue.Row) error {
		answered += len(rows)
		return nil
	})
	if err != nil || answered != 3 || uncached != 3 {
		t.Errorf("%d grids are answered and %d not cached: %v", answered, uncached, err)
	}
}
