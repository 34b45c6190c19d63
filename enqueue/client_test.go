package enqueue_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

// A fixture is a client, and 5,000 records of which every 1,500th is invalid.
type fixture struct {
	*enqueue.Client
	testenv.Store
	t       *testing.T
	records []gridfile.Record
}

func withClient(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) { test(t, newFixture(t, s)) })
}

func newFixture(t *testing.T, s testenv.Store) fixture {
	f := fixture{Client: testenv.Must(enqueue.Connect(s.Ctx, enqueue.Options{Redis: s.Redis, Logger: s.Logger})), Store: s, t: t}
	t.Cleanup(func() { f.Close() })
	source := seeded.New(1)
	for i := range 5000 {
		f.records = append(f.records, gridfile.Record{Source: "g", Index: i, Grid: source.Random(8, 8, 0.15)})
		if i%1500 == 1499 {
			f.records[i] = gridfile.Record{Source: "g", Index: i, Err: errors.New("bad")}
		}
	}
	return f
}

// startWorker starts a worker that runs until the test ends, or stop is called.
func (f fixture) startWorker(opts worker.Options) (stop func()) {
	opts.Redis, opts.Logger = f.Redis, f.Logger
	ctx, cancel := context.WithCancel(f.Ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.Run(ctx, opts); err != nil && ctx.Err() == nil {
			f.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

func (f fixture) open() *enqueue.Batch {
	return testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: "b"}))
}

func (f fixture) status() enqueue.Status { return testenv.Must(f.Status(f.Ctx, "b")) }

func (f fixture) results(id string, opts enqueue.ResultsOptions) (all []enqueue.Row, err error) {
	ctx, cancel := context.WithTimeout(f.Ctx, testenv.Deadline)
	defer cancel()
	err = f.Results(ctx, id, opts, func(rows []enqueue.Row) error {
		all = append(all, rows...)
		return nil
	})
	return all, err
}

// finish checks every row against plain BFS.
func (f fixture) finish(opts enqueue.ResultsOptions) []enqueue.Row {
	f.t.Helper()
	opts.Wait = true
	rows, err := f.results("b", opts)
	if err != nil || len(rows) != len(f.records) {
		f.t.Fatalf("%d rows, %v", len(rows), err)
	}
	var bfs oracle.BFS
	for i, rec := range f.records {
		right := rows[i].Error == "bad" && rows[i].Outcome == enqueue.Invalid
		if rec.Err == nil {
			right = rows[i].Hash == rec.Grid.Hash() && rows[i].Moves == bfs.Moves(oracle.Unpack(rec.Grid))
		}
		if !right || rows[i].Index != i {
			f.t.Fatalf("row %d is %+v", i, rows[i])
		}
	}
	return rows
}

func TestABatchFromStartToEnd(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.open().Submit(f.Ctx, slices.Values(f.records)))
		if _, err := f.results("b", enqueue.ResultsOptions{}); !errors.Is(err, enqueue.ErrIncomplete) || f.status().Waiting != enqueue.NoWorker {
			t.Errorf("without a worker: %v, %+v", err, f.status())
		}
		f.startWorker(worker.Options{})
		rows := f.finish(enqueue.ResultsOptions{})

		d := testenv.Must(f.Detail(f.Ctx, "b"))
		inBuckets := 0
		for _, bucket := range d.Rotations {
			inBuckets += bucket.Count
		}
		if d.State != enqueue.Done || d.Done != 5000 || d.Outcomes[enqueue.Invalid] != 3 || inBuckets != d.Outcomes["solved"] || d.Waiting != "" {
			t.Errorf("the detail is %+v", d)
		}
		if got := testenv.Must(f.Rows(f.Ctx, "b", 1990, 20)); !slices.Equal(got, rows[1990:2010]) {
			t.Errorf("the rows across two chunks are %+v", got)
		}
		if got := testenv.Must(f.InvalidRows(f.Ctx, "b", 2)); !slices.Equal(got, []enqueue.Row{rows[1499], rows[2999]}) {
			t.Errorf("the invalid rows are %+v", got)
		}
		if got := testenv.Must(f.LookupHash(f.Ctx, rows[7].Hash, enqueue.LookupOptions{})); !got.Cached || got.Moves != rows[7].Moves {
			t.Errorf("the cache has %+v", got)
		}

		f.finish(enqueue.ResultsOptions{Discard: true})
		if again, err := f.results("b", enqueue.ResultsOptions{}); len(again) > 0 || !errors.Is(err, enqueue.ErrIncomplete) {
			t.Errorf("%d rows are left after a discard: %v", len(again), err)
		}
		testenv.Check(t, f.Remove(f.Ctx, "b"))
		if _, err := f.Status(f.Ctx, "b"); !errors.Is(err, enqueue.ErrUnknown) {
			t.Errorf("a removed batch gave %v", err)
		}
	})
}

func TestSubmitAgainAfterAFailedRead(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		f.startWorker(worker.Options{})
		batch := f.open()
		// The read fails just as the second chunk is full, and has cost its last record its id.
		f.records[3999].ID = "whole"
		broken := append(slices.Clone(f.records[:4000]), gridfile.Record{Err: fmt.Errorf("%w: disk", gridfile.ErrRead)})
		broken[3999].ID = ""
		if err := batch.Submit(f.Ctx, slices.Values(broken)); !errors.Is(err, gridfile.ErrRead) || f.status().State != enqueue.Interrupted {
			t.Fatalf("got %v, and the status is %+v", err, f.status())
		}
		for range 2 {
			testenv.Check(t, batch.Submit(f.Ctx, slices.Values(f.records)))
			f.finish(enqueue.ResultsOptions{})
		}
		err := batch.Submit(f.Ctx, slices.Values(append(f.records, f.records[0])))
		if !errors.Is(err, enqueue.ErrMismatch) || !strings.Contains(err.Error(), "from task") {
			t.Errorf("a longer input gave %v", err)
		}
	})
}

func TestAWaitSaysWhatHoldsItUp(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		batch := testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: "b", Backlog: 1}))
		submitted := make(chan error, 1)
		go func() { submitted <- batch.Submit(f.Ctx, slices.Values(f.records)) }()
		testenv.Eventually(t, "it says so", func() bool { return strings.Contains(f.Log.String(), "no worker is alive") })
		f.Conn.Set(f.Ctx, "asynq:{snakeq-grids-normal}:paused", 1, 0)
		f.startWorker(worker.Options{})
		testenv.Eventually(t, "it says so", func() bool { return strings.Contains(f.Log.String(), "queue paused") })
		f.Conn.Del(f.Ctx, "asynq:{snakeq-grids-normal}:paused")
		testenv.Check(t, <-submitted)
		f.finish(enqueue.ResultsOptions{})
	})
}

func TestRetryMendsATornLedger(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.open().Submit(f.Ctx, slices.Values(f.records)))
		f.Conn.HDel(f.Ctx, f.Keys("*:open")[0], "1")
		if _, err := f.results("b", enqueue.ResultsOptions{Wait: true}); !errors.Is(err, enqueue.ErrIncomplete) || f.status().State != enqueue.Failed {
			t.Fatalf("got %v, and the status is %+v", err, f.status())
		}
		testenv.Check(t, f.Retry(f.Ctx, "b"))
		f.startWorker(worker.Options{})
		f.finish(enqueue.ResultsOptions{})
	})
}

func TestACancelledBatchTakesNothing(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		batch := f.open()
		testenv.Check(t, f.Cancel(f.Ctx, "b"))
		_, reopening := f.Open(f.Ctx, enqueue.BatchOptions{ID: "b"})
		for _, err := range []error{batch.Submit(f.Ctx, slices.Values(f.records)), reopening, f.Retry(f.Ctx, "b")} {
			if !errors.Is(err, enqueue.ErrCancelled) {
				t.Errorf("got %v", err)
			}
		}
	})
}
