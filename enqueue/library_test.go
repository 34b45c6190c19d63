package enqueue_test

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

func TestAProducerThatFailsSealsNothing(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		broken := errors.New("broken")
		producer := func(count int, end error) func(func(gridfile.Record) error) error {
			return func(add func(gridfile.Record) error) error {
				for _, rec := range f.records[:count] {
					if err := add(gridfile.Record{Grid: rec.Grid, Err: rec.Err}); err != nil {
						return err
					}
				}
				return end
			}
		}
		f.startWorker(worker.Options{})
		err := f.open().SubmitFunc(f.Ctx, producer(4500, broken))
		if !errors.Is(err, broken) || !errors.Is(err, enqueue.ErrNeedsResume) || f.status().State != enqueue.Interrupted {
			t.Fatalf("%v, and the status is %+v", err, f.status())
		}
		testenv.Check(t, f.open().SubmitFunc(f.Ctx, producer(5000, nil)))
		f.finish(enqueue.ResultsOptions{})
	})
}

func TestResultsFromAnOffset(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		d := testenv.NewDataset(t, "g.jsonl", 30_000, 8, 1)
		root := filepath.Dir(d.Path)
		testenv.Check(t, f.open().Submit(f.Ctx, open(d.Path, gridfile.Options{}).All()))
		shared := f.share(open(d.Path, gridfile.Options{}), enqueue.ShareOptions{DataRoot: root, Split: 2 << 20}, enqueue.BatchOptions{})
		f.startWorker(worker.Options{DataRoot: root})
		for _, id := range []string{shared, "b"} {
			for _, offset := range []int{25_000, 1, 1999, 2000, 9000, 14_500, 29_999, 30_000, 50_000} {
				rows, err := f.results(id, enqueue.ResultsOptions{Wait: true, Offset: offset})
				if err != nil || len(rows) != max(30_000-offset, 0) {
					t.Fatalf("%s from %d: %d rows, %v", id, offset, len(rows), err)
				}
				for i, row := range rows {
					if row.Index != offset+i || row.Hash != d.Hashes[offset+i] {
						t.Fatalf("%s from %d: row %d is %+v", id, offset, i, row)
					}
				}
			}
		}

		f.Conn.Del(f.Ctx, f.Keys("*{b}*:page:3.0")[0])
		for noGaps, want := range map[bool]int{false: 28_000, true: 6000} {
			if rows, err := f.results("b", enqueue.ResultsOptions{NoGaps: noGaps}); len(rows) != want || !errors.Is(err, enqueue.ErrIncomplete) {
				t.Errorf("with a gap and NoGaps %v: %d rows, %v", noGaps, len(rows), err)
			}
		}
	})
}

func TestRefreshDetailsReadsOnlyWhatMayHaveChanged(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		for _, id := range []string{"a", "b", "c"} {
			testenv.Check(t, testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: id})).SubmitGrids(f.Ctx, f.records[0].Grid))
		}
		testenv.Check(t, errors.Join(f.Cancel(f.Ctx, "a"), f.Cancel(f.Ctx, "c")))
		first := testenv.Must(f.RefreshDetails(f.Ctx, nil))
		testenv.Check(t, errors.Join(f.Cancel(f.Ctx, "b"), f.Remove(f.Ctx, "c")))
		testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{ID: "c"}))
		second := testenv.Must(f.RefreshDetails(f.Ctx, first))
		if len(second) != 3 || second[0] != first[0] || second[1].State != enqueue.Cancelled || second[2].State.Ended() {
			t.Errorf("%d details, of which the last is %+v", len(second), second[len(second)-1])
		}
	})
}

func TestErrorsCanBeMatchedAndNameNoCommand(t *testing.T) {
	t.Parallel()
	r := testenv.StartRedis(t)
	f := newFixture(t, testenv.Connect(t, enqueue.Redis{URL: r.Addr}))
	is := func(err, kind error, advice string) {
		t.Helper()
		if !errors.Is(err, kind) || regexp.MustCompile(`snakeq [a-z]|--[a-z]|SNAKEQ_|docker`).MatchString(err.Error()) {
			t.Fatalf("the error is %q, want %q", err, kind)
		}
		if !strings.Contains(fault.Explain(err), advice) {
			t.Errorf("a command would print %q, without %q", fault.Explain(err), advice)
		}
	}
	results := func() error {
		_, err := f.results("b", enqueue.ResultsOptions{})
		return err
	}
	opening := func(opts enqueue.BatchOptions) error {
		_, err := f.Open(f.Ctx, opts)
		return err
	}
	connecting := func(url string) error {
		_, err := enqueue.Connect(f.Ctx, enqueue.Options{Redis: enqueue.Redis{URL: url}})
		return err
	}

	is(results(), enqueue.ErrUnknown, "")
	is(f.open().SubmitFunc(f.Ctx, func(func(gridfile.Record) error) error { return io.ErrNoProgress }), io.ErrNoProgress, "snakeq enqueue --batch b")
	is(results(), enqueue.ErrNeedsResume, "snakeq enqueue --batch b")
	testenv.Check(t, f.open().SubmitGrids(f.Ctx, f.records[0].Grid))
	is(results(), enqueue.ErrIncomplete, "--wait")
	is(f.open().SubmitGrids(f.Ctx, f.records[1].Grid), enqueue.ErrMismatch, "snakeq rm b")
	is(opening(enqueue.BatchOptions{ID: "b", Paths: true}), enqueue.ErrMismatch, "--paths")
	r.Client.HSet(f.Ctx, "snakeq:v1:batch:{b}", "failed:0", "why")
	is(results(), enqueue.ErrNeedsRetry, "snakeq retry b")
	testenv.Check(t, f.Cancel(f.Ctx, "b"))
	is(opening(enqueue.BatchOptions{ID: "b"}), enqueue.ErrCancelled, "snakeq rm")
	r.Client.HDel(f.Ctx, "snakeq:v1:batch:{b}", "version")
	is(results(), enqueue.ErrUnreadable, "snakeq rm b")
	r.Client.ConfigSet(f.Ctx, "maxmemory", "1")
	is(opening(enqueue.BatchOptions{}), enqueue.ErrFull, "snakeq cache clear")
	r.Client.ConfigSet(f.Ctx, "maxmemory-policy", "allkeys-lru")
	is(opening(enqueue.BatchOptions{}), enqueue.ErrRefused, "noeviction")
	is(connecting("redis://nobody:wrong@"+r.Addr), enqueue.ErrRefused, "SNAKEQ_REDIS_PASSWORD")
	is(connecting("redis://:a#b@"+r.Addr), enqueue.ErrSettings, "SNAKEQ_REDIS_PASSWORD")
	r.Kill()
	is(results(), enqueue.ErrUnavailable, "")
	is(connecting(r.Addr), enqueue.ErrUnavailable, "--redis")
}

func TestARowComesBackFromItsJSON(t *testing.T) {
	type bareRow enqueue.Row
	for _, row := range []enqueue.Row{
		{Source: "a", Member: "b", Index: 3, ID: "<c>", Expected: new(0), Hash: grid.Hash{1}, Rows: 2, Cols: 3, Outcome: "solved", Moves: 2, Cached: true, Path: "RD"},
		{Source: "a", Outcome: enqueue.Invalid, Error: "bad"},
		{Hash: grid.Hash{2}, Index: 7, Outcome: enqueue.NotCached},
	} {
		for _, data := range [][]byte{testenv.Must(json.Marshal(row)), testenv.Must(json.Marshal(bareRow(row)))} {
			var got enqueue.Row
			if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, row) {
				t.Errorf("%s gives %+v, %v", data, got, err)
			}
		}
	}
}

func TestTheNameOfAReaderIsNeverOpened(t *testing.T) {
	const name = "../examples/cases.jsonl"
	input := testenv.Must(gridfile.OpenReader(name, strings.NewReader("[[0,0],[0,0]]"), gridfile.Options{}))
	if _, err := enqueue.Share(input, enqueue.ShareOptions{DataRoot: ".."}); !errors.Is(err, enqueue.ErrOptions) {
		t.Errorf("sharing it gives %v", err)
	}
	if rows := solveHere(t, input, enqueue.SolveOptions{}); len(rows) != 1 || rows[0].Source != name || rows[0].Moves != 1 {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestARowSurvivesJSON(t *testing.T) {
	row := enqueue.Row{Outcome: solver.Solved, Moves: 3, Expected: new(4)}
	if !row.Answered() || !row.Mismatch() {
		t.Errorf("%+v is not both answered and a mismatch", row)
	}
	var again enqueue.Row
	testenv.Check(t, json.Unmarshal(testenv.Must(json.Marshal(row)), &again))
	if again.Moves != 3 || *again.Expected != 4 {
		t.Errorf("the row has become %+v", again)
	}
}
