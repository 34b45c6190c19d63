package enqueue_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

func TestEachRowComesWithItsOwnRecord(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		f.startWorker(worker.Options{})
		// Together, these are more than may wait.
		note := gridfile.Field{Name: "note", JSON: make([]byte, 10_000)}
		for i := range f.records {
			f.records[i].Fields = []gridfile.Field{note}
		}
		next := 0
		testenv.Check(t, f.open().Solve(f.Ctx, slices.Values(f.records), enqueue.ResultsOptions{}, func(rows []enqueue.Row, records []gridfile.Record) error {
			for i, row := range rows {
				if rec := records[i]; row.Index != next || rec.Index != next || rec.Err == nil && rec.Grid.Hash() != row.Hash {
					return fmt.Errorf("row %d is %+v, with record %d", next, row, rec.Index)
				}
				next++
			}
			return nil
		}))
		if next != len(f.records) {
			t.Errorf("%d rows", next)
		}
	})
}

func TestRowsAreNotFreedUntilTheCallerHasMadeThemSafe(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		d := testenv.NewDataset(t, "g.jsonl", 5000, 8, 1)
		f.startWorker(worker.Options{DataRoot: filepath.Dir(d.Path)})
		testenv.Check(t, f.open().Submit(f.Ctx, slices.Values(f.records)))
		full := errors.New("the disk is full")
		for _, id := range []string{"b", f.share(open(d.Path, gridfile.Options{}), enqueue.ShareOptions{DataRoot: filepath.Dir(d.Path)}, enqueue.BatchOptions{})} {
			testenv.Must(f.results(id, enqueue.ResultsOptions{Wait: true}))
			_, err := f.results(id, enqueue.ResultsOptions{Discard: true, BeforeDiscard: func() error { return full }})
			if rows := testenv.Must(f.results(id, enqueue.ResultsOptions{})); !errors.Is(err, full) || len(rows) != 5000 {
				t.Errorf("%d rows are left after %v", len(rows), err)
			}
		}
	})
}

func TestAPanicWhileReadingInterruptsOnlyItsBatch(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		err := testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: "b", Eager: true})).Submit(f.Ctx, func(func(gridfile.Record) bool) { panic("injected") })
		if got := f.status(); err == nil || !strings.Contains(err.Error(), "injected") || got.State != enqueue.Interrupted {
			t.Errorf("the batch is %+v, after %v", got, err)
		}
	})
}

func TestABatchsOwnWorkerTakesNoOtherShards(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		theirs, ours := testenv.NewDataset(t, "g.jsonl", 3000, 8, 1), testenv.NewDataset(t, "g.jsonl", 3000, 8, 2)
		for id, d := range map[string]*testenv.Dataset{"b": theirs, "own": ours} {
			f.share(open(d.Path, gridfile.Options{}), enqueue.ShareOptions{DataRoot: filepath.Dir(d.Path), Split: 50_000}, enqueue.BatchOptions{ID: id})
		}
		finish := func(id string, d *testenv.Dataset) (stopWorker func()) {
			stopWorker = f.startWorker(worker.Options{DataRoot: filepath.Dir(d.Path), Batch: id})
			rows := testenv.Must(f.results(id, enqueue.ResultsOptions{Wait: true}))
			if !slices.EqualFunc(rows, d.Hashes, func(r enqueue.Row, h grid.Hash) bool { return r.Hash == h }) {
				t.Errorf("%s has other rows", id)
			}
			return stopWorker
		}
		stopOurs := finish("own", ours)
		if got := f.status(); got.Waiting != enqueue.NoWorker || got.State != enqueue.Running || got.Done > 0 {
			t.Errorf("the other batch is %+v", got)
		}
		stopOurs()
		finish("b", theirs)()
	})
}
