package enqueue_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

const samples = "../internal/input/testdata/inputs"

// roughLines makes JSON Lines with all that can lie near a cut. roughness is the share of lines that are odd.
func roughLines(rng *rand.Rand, roughness float64) []byte {
	source := seeded.New(rng.Uint64())
	value := func() string {
		g := string(seeded.AppendJSON(nil, source.Random(2+rng.IntN(3), 2+rng.IntN(9), 0.2)))
		forms := []string{g, g, `{"id":"a]\"b","grid":` + g + `,"expected":3}`, `{"grid": ` + strings.ReplaceAll(g, ",", ", ") + `}`, "[" + g + "," + g + "]"}
		return forms[rng.IntN(len(forms))]
	}
	odd := []func(v string) string{
		func(v string) string { return v[:rng.IntN(len(v))] },
		func(v string) string { return v[rng.IntN(len(v)):] },
		func(v string) string { return strings.Replace(v, "0", "2", 1) },
		func(v string) string { return "\n \n" + v + "  \n" },
		func(v string) string { return " " + v },
		func(v string) string { return v + " " + value() },
		func(v string) string { return v + "\r" + value() },
		func(v string) string { return v + "\nOutput: 5" },
		func(v string) string { return v + " # was " + value() },
		func(v string) string { return v + ", # Output: 5" },
		func(v string) string { return "Case #2: " + v },
		func(string) string {
			return []string{"not json", `{"id":1}`, "[0,1]", "[]", "null", "]", "7", "// note", "[5,[0,0]]"}[rng.IntN(9)]
		},
		// These span lines, and the last four have lines inside that look whole.
		func(v string) string { return strings.ReplaceAll(v, "],", "],\n") },
		func(v string) string { return "{\"id\":7,\n\"grid\":\n" + v + "\n}" },
		func(v string) string { return "[\n" + v + "\n" + value() + "\n" + value() + "\n]" },
		func(v string) string { return "/*\n" + v + "\n" + value() + "\n" + value() + "\n*/" },
		func(string) string { return "[\n[0,0,1]\n[0,0,0]\n[1,0,0]\n]" },
		func(v string) string { return "{\"cases\":\n" + v + "\n" + value() + "\n,\"id\":1}" },
	}
	lines := []string{value(), value()}
	for range rng.IntN(40) {
		line := value()
		if rng.Float64() < roughness {
			line = odd[rng.IntN(len(odd))](line)
		}
		lines = append(lines, line)
	}
	text := []string{"", "\ufeff"}[rng.IntN(2)] + strings.Join(lines, "\n") + []string{"", "\n"}[rng.IntN(2)]
	return []byte(strings.ReplaceAll(text, "\n", []string{"\n", "\r\n"}[rng.IntN(2)]))
}

func stack(rng *rand.Rand) []byte {
	count, rows, cols := 2+rng.IntN(30), 2+rng.IntN(4), 2+rng.IntN(4)
	header := fmt.Sprintf("{'descr': '<u2', 'fortran_order': False, 'shape': (%d, %d, %d), }\n", count, rows, cols)
	data := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	for range count * rows * cols {
		data = append(data, byte(rng.IntN(200)/166+rng.IntN(200)/199*2), 0)
	}
	return data
}

// roughFolder fills a new folder under root, and returns it.
func roughFolder(t *testing.T, root string, seed uint64) string {
	rng, dir := rand.New(rand.NewPCG(seed, 7)), filepath.Join(root, fmt.Sprint(seed))
	testenv.Check(t, os.Mkdir(dir, 0o700))
	for name, data := range map[string][]byte{
		"a.jsonl": roughLines(rng, 0.1), "b.npy": stack(rng), "c.jsonl": roughLines(rng, 0.4), "d.csv": []byte("0,0\n0,0"), "e.py": []byte("pass"),
	} {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func open(path string, opts gridfile.Options) *gridfile.Reader {
	return testenv.Must(gridfile.Open([]string{path}, opts))
}

// sameRows ignores which rows came from the cache.
func sameRows(t *testing.T, what string, got, want []enqueue.Row) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) {
			t.Fatalf("%s: %d rows, want %d", what, len(got), len(want))
		}
		got[i].Cached = want[i].Cached
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("%s: row %d is\n%+v, want\n%+v\nin %q", what, i, got[i], want[i], testenv.Must(os.ReadFile(want[i].Source)))
		}
	}
}

func solveHere(t *testing.T, input *gridfile.Reader, opts enqueue.SolveOptions) (all []enqueue.Row) {
	testenv.Check(t, enqueue.Solve(t.Context(), input, opts, func(rows []enqueue.Row) error {
		all = append(all, rows...)
		return nil
	}))
	return all
}

func (f fixture) share(input *gridfile.Reader, share enqueue.ShareOptions, opts enqueue.BatchOptions) string {
	opts.Shared = testenv.Must(enqueue.Share(input, share))
	batch := testenv.Must(f.Open(f.Ctx, opts))
	testenv.Check(f.t, batch.SubmitShared(f.Ctx))
	return batch.ID()
}

// compare sends a path by value and shared, and solves it here, with files cut at split.
func (f fixture) compare(root, path string, opts gridfile.Options, split int64) {
	f.t.Helper()
	what, wait := fmt.Sprintf("%s cut at %d", path, split), enqueue.ResultsOptions{Wait: true}
	input := open(path, opts)
	byValue := testenv.Must(f.Open(f.Ctx, enqueue.BatchOptions{Paths: true}))
	testenv.Check(f.t, byValue.Submit(f.Ctx, input.All()))
	want := testenv.Must(f.results(byValue.ID(), wait))

	id := f.share(open(path, opts), enqueue.ShareOptions{DataRoot: root, Split: split}, enqueue.BatchOptions{Paths: true})
	sameRows(f.t, what, testenv.Must(f.results(id, wait)), want)
	sameRows(f.t, what+", here", solveHere(f.t, open(path, opts), enqueue.SolveOptions{Paths: true, Split: split}), want)

	from := len(want) / 3
	sameRows(f.t, what+", browsed", testenv.Must(f.Rows(f.Ctx, id, from, 20)), want[from:min(from+20, len(want))])
	invalid := slices.DeleteFunc(slices.Clone(want), func(r enqueue.Row) bool { return r.Error == "" })
	sameRows(f.t, what+", invalid", testenv.Must(f.InvalidRows(f.Ctx, id, 9)), invalid[:min(9, len(invalid))])

	got, counts := testenv.Must(f.Detail(f.Ctx, id)), testenv.Must(f.Detail(f.Ctx, byValue.ID()))
	if got.Total != counts.Total || got.Skipped != input.Skipped() || !reflect.DeepEqual(got.Outcomes, counts.Outcomes) || !slices.Equal(got.Rotations, counts.Rotations) {
		f.t.Fatalf("%s: the counts are %+v, want %+v", what, got, counts)
	}
	testenv.Check(f.t, f.Remove(f.Ctx, id))
	testenv.Eventually(f.t, "nothing of the batch is left", func() bool { return len(f.Keys("snakeq:*"+id+"*")) == 0 })
}

func TestSamplesGiveTheSameRowsShared(t *testing.T) {
	withClient(t, func(_ *testing.T, f fixture) {
		f.startWorker(worker.Options{DataRoot: samples})
		rng := rand.New(rand.NewPCG(1, 1))
		for _, opts := range []gridfile.Options{{}, {Invert: true, Threshold: 100}, {Crop: gridfile.Crop{Top: 1, Right: 3}}, {Format: "jsonl"}} {
			f.compare(samples, samples, opts, 20+rng.Int64N(200))
		}
		f.compare(samples, samples, gridfile.Options{}, 0)
		f.compare(samples, samples, gridfile.Options{}, -1)
	})
}

func TestParquetAndSideFilesGiveTheSameRowsShared(t *testing.T) {
	withClient(t, func(_ *testing.T, f fixture) {
		const root = "../internal/input/testdata"
		f.startWorker(worker.Options{DataRoot: root})
		for _, opts := range []gridfile.Options{{}, {Key: "maze", Wall: "*,255", Free: " ", Exclude: "*.py"}, {Include: "*.parquet,*.in", Crop: gridfile.Crop{Top: -3}}} {
			f.compare(root, root+"/reported", opts, 700)
		}
		f.compare(root, root+"/arrow", gridfile.Options{}, 500)
	})
}

func TestRoughFilesGiveTheSameRowsShared(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		root := t.TempDir()
		f.startWorker(worker.Options{DataRoot: root, Concurrency: 4})
		for seed := range uint64(12) {
			f.compare(root, roughFolder(t, root, seed), gridfile.Options{}, 30+rand.New(rand.NewPCG(seed, 1)).Int64N(400))
		}
	})
}

// Without a store, many more files and cuts can be tried in the same time.
func TestNoCutChangesARow(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	for seed := range uint64(200) {
		dir, rng := roughFolder(t, root, seed), rand.New(rand.NewPCG(seed, 2))
		want := solveHere(t, open(dir, gridfile.Options{}), enqueue.SolveOptions{Split: -1})
		for _, split := range []int64{7 + rng.Int64N(30), 30 + rng.Int64N(100), 100 + rng.Int64N(900)} {
			sameRows(t, fmt.Sprint("seed ", seed, " cut at ", split), solveHere(t, open(dir, gridfile.Options{}), enqueue.SolveOptions{Split: split}), want)
		}
	}
}

func TestPastALimitOnlyThatRangeIsGivenUp(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		root, good := t.TempDir(), bytes.Repeat([]byte("[[0,0],[0,0]]\n"), 100)
		path := filepath.Join(root, "g.jsonl")
		testenv.Check(t, os.WriteFile(path, slices.Concat(good, bytes.Repeat([]byte("["), 99), []byte("\n"), good, []byte("[[0,2],[0,0]]")), 0o600))
		f.startWorker(worker.Options{DataRoot: root})
		rows := testenv.Must(f.results(f.share(open(path, gridfile.Options{}), enqueue.ShareOptions{DataRoot: root, Split: 600}, enqueue.BatchOptions{}), enqueue.ResultsOptions{Wait: true}))
		limit, last := rows[100].Error, rows[len(rows)-1].Error
		if !strings.HasPrefix(limit, "line 101: ") || !strings.Contains(limit, "this range of the file is given up") || !strings.HasPrefix(last, "line 202: ") {
			t.Errorf("the errors are %q and %q", limit, last)
		}
		// A process that cuts the file by its own choice gives up all of it, as one reader would.
		if here := solveHere(t, open(path, gridfile.Options{}), enqueue.SolveOptions{Split: 600}); len(here) != 101 {
			t.Errorf("%d rows here", len(here))
		}
	})
}

func TestASharedBatchIsResumedAndDrained(t *testing.T) {
	withClient(t, func(t *testing.T, f fixture) {
		d := testenv.NewDataset(t, "g.jsonl", 20_000, 8, 1)
		share := enqueue.ShareOptions{DataRoot: filepath.Dir(d.Path), Split: 1 << 20}
		submit := func() { f.share(open(d.Path, gridfile.Options{}), share, enqueue.BatchOptions{ID: "b", NoCache: true}) }
		submit()
		if _, err := f.Open(f.Ctx, enqueue.BatchOptions{ID: "b"}); !errors.Is(err, enqueue.ErrMismatch) {
			t.Errorf("a resume by value gave %v", err)
		}
		f.startWorker(worker.Options{})
		testenv.Eventually(t, "it lacks a data root", func() bool { return f.status().Waiting == enqueue.NoDataRoot })
		f.Conn.HDel(f.Ctx, f.Keys("*:open")[0], "1")
		if got := f.status(); got.State != enqueue.Failed {
			t.Errorf("a torn ledger reads as %+v", got)
		}
		share.Split = 0 // a resume keeps the first
		submit()

		f.startWorker(worker.Options{DataRoot: share.DataRoot})
		next, enough := 0, errors.New("enough")
		read := func(until int) error {
			return f.Results(f.Ctx, "b", enqueue.ResultsOptions{Wait: true, Discard: true}, func(rows []enqueue.Row) error {
				// A reader that stops may have printed rows that it has not freed yet.
				if rows[0].Index > next {
					t.Fatalf("after %d rows comes %+v", next, rows[0])
				}
				for _, row := range rows {
					if row.Hash != d.Hashes[row.Index] || row.Moves != d.Moves[row.Index] {
						t.Fatalf("got %+v", row)
					}
					next = row.Index + 1
				}
				if next > until {
					return enough
				}
				return nil
			})
		}
		if first, second := read(15_000), read(20_000); !errors.Is(first, enough) || !errors.Is(second, enqueue.ErrIncomplete) || next != 20_000 {
			t.Errorf("two readers got to row %d, with %v and %v", next, first, second)
		}
		got, stats := f.status(), testenv.Must(f.CacheStats(f.Ctx))
		if rows := testenv.Must(f.Rows(f.Ctx, "b", 19_999, 1)); len(rows) > 0 || stats.Entries > 0 || got.Total != 20_000 || got.BytesDone != got.Bytes {
			t.Errorf("%d rows and %d cache entries are left of %+v", len(rows), stats.Entries, got)
		}
	})
}
