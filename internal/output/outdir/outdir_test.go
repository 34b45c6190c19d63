package outdir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

const shaft = "[[0,0,1],[0,0,1],[0,1,1],[0,0,1],[0,0,0]]\n"

const temporaryFolder = storage.OwnFolder + "/tmp"

func TestOutputNames(t *testing.T) {
	for _, c := range [][3]string{
		{"a/0.parquet", "", "a/0.parquet"}, {"a.JSONL.gz", "", "a.JSONL.gz"}, {"a.ndjson.zst", "jsonl", "a.ndjson.zst"}, {"a.csv", "", "a.csv"},
		{"a.json.gz", "", "a.jsonl"}, {"a.tar.gz", "", "a.jsonl"}, {"a.tsv", "", "a.jsonl"}, {"v1.2/maze", "", "v1.2/maze.jsonl"},
		{"maze.001", "", "maze.001.jsonl"}, {".maze", "", ".maze.jsonl"}, {"a.b.png", "", "a.b.jsonl"},
		{"a.jsonl.gz", "csv", "a.csv.gz"}, {"a.csv.zst", "parquet", "a.parquet"}, {"a.parquet", "jsonl", "a.jsonl"}, {"a.npy", "csv", "a.csv"},
	} {
		if got := outputName(c[0], c[1]); got != c[2] {
			t.Errorf("%s as %q is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func locate(name string) storage.Location {
	return testenv.Must(stores.New(stores.Options{}).Locate(name))
}

func TestCommonFolder(t *testing.T) {
	for want, folders := range map[string][]string{
		"/d/a": {"/d/a/x", "/d/a"}, "/d": {"/d/ab", "/d/a"}, "/": {"/d", "/e"}, "s3://b/": {"s3://b/x/y", "s3://b/z"},
		"refused": {"s3://b/x", "s3://c/x"}, "refused too": {"/d", "s3://b/d"},
	} {
		var locations []storage.Location
		for _, name := range folders {
			locations = append(locations, locate(name))
		}
		got, err := commonFolder(locations)
		if isRefused := strings.HasPrefix(want, "refused"); isRefused != errors.Is(err, ErrRefused) || !isRefused && got.String() != want {
			t.Errorf("%q have the base %q, %v", folders, got, err)
		}
	}
}

// A fixture is a job that has begun in the current folder, from data/g.jsonl to out/g.jsonl.
type fixture struct {
	t      *testing.T
	job    *Job
	task   task.Written
	writer *Writer
}

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	f := &fixture{t: t}
	testenv.Check(t, os.Mkdir("data", 0o700))
	f.put("data/g.jsonl", strings.Repeat(shaft, 20_000))
	f.job = testenv.Must(NewJob(t.Context(), request))
	testenv.Check(t, f.job.Begin(t.Context()))
	f.task = testenv.Must(Tasks(t.Context(), f.job.Pending(), pipeline.Plan{}))[0]
	folder := testenv.Must(Open(t.Context(), locate("."), "out", f.job.ID()))
	t.Cleanup(folder.Close)
	f.writer = &Writer{Folder: folder, Log: f.job.log, Engine: pipeline.NewEngine(slog.New(slog.DiscardHandler)), Cache: cache.None{}}
	return f
}

var request = Request{Paths: []string{"data"}, Dir: "out"}

func (f *fixture) put(name, text string) { testenv.Check(f.t, os.WriteFile(name, []byte(text), 0o600)) }

// write does the task. When it has read its first rows, it calls meanwhile, unless that is nil.
func (f *fixture) write(meanwhile func()) error {
	if f.writer.OnRead = nil; meanwhile != nil {
		once := sync.OnceFunc(meanwhile)
		f.writer.OnRead = func(int, int64) { once() }
	}
	_, err := f.writer.Write(f.t.Context(), &f.task)
	if left := testenv.Temporaries("out"); len(left) > 0 {
		f.t.Errorf("temporary files are left: %v", left)
	}
	return err
}

func (f *fixture) hasRows(want int) {
	f.t.Helper()
	data, _ := os.ReadFile("out/g.jsonl") // without it, there are none
	if got := bytes.Count(data, []byte(`"moves":7`)); got != want {
		f.t.Errorf("the output has %d rows, want %d", got, want)
	}
}

func (f *fixture) run(ctx context.Context) error { return f.job.Run(ctx, func(Progress) {}) }

func TestANewRunRemovesOnlyTheTemporaryFilesOfTheDead(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, f.write(func() {
		own := testenv.Temporaries("out")
		f.put("out/"+temporaryFolder+"/0123456789abcdef-ABANDONED234", "rows")
		testenv.Check(t, testenv.Must(NewJob(t.Context(), request)).Begin(t.Context()))
		if left := testenv.Temporaries("out"); len(own) != 1 || !slices.Equal(left, own) {
			t.Errorf("the writer had %v, and %v is left", own, left)
		}
	}))
}

func TestAWriterThatLosesItsTemporaryFileStartsAgain(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, f.write(func() { testenv.Check(t, os.RemoveAll("out/"+temporaryFolder)) }))
	f.hasRows(20_000)
	if s := testenv.Must(f.job.Finish(t.Context(), nil)); s.Counts.Grids != 20_000 || s.Files != 1 {
		t.Errorf("the summary is %+v", s)
	}
}

// A task keeps the receipts of all its files to its end.
func TestAReceiptKeepsNoBuffersOfItsWriter(t *testing.T) {
	f := newFixture(t)
	receipts := testenv.Must(f.writer.Write(t.Context(), &f.task))
	writer := weak.Make(f.writer)
	f.writer = nil
	testenv.Eventually(t, "the writer is collected", func() bool {
		runtime.GC()
		return writer.Value() == nil
	})
	if got := receipts[0].Counts.Grids; got != 20_000 {
		t.Errorf("the receipt counts %d grids", got)
	}
}

func TestAnInputThatIsEditedWhileItIsReadGivesNoOutput(t *testing.T) {
	f := newFixture(t)
	err := f.write(func() { testenv.Check(t, os.Chtimes("data/g.jsonl", time.Time{}, time.Now().Add(time.Hour))) })
	if !errors.Is(err, storage.ErrChanged) || !strings.Contains(err.Error(), "g.jsonl") {
		t.Errorf("got %v", err)
	}
	f.hasRows(0)
}

func TestTheLastCheckCatchesAWriterThatWokeLate(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, f.write(func() {
		f.put("new", strings.Repeat(shaft, 5))
		testenv.Check(t, os.Rename("new", "data/g.jsonl"))
		// The later job's writer must not find the sleeper's file, or else that would start again and meet the new input.
		testenv.Check(t, os.Rename("out/"+temporaryFolder, "hidden"))
		f.job = testenv.Must(NewJob(t.Context(), request))
		testenv.Check(t, cmp.Or(f.run(t.Context()), os.Remove("out/"+temporaryFolder), os.Rename("hidden", "out/"+temporaryFolder)))
		f.hasRows(5)
	}))
	f.hasRows(20_000)
	if s := testenv.Must(f.job.Finish(t.Context(), f.run)); s.Counts.Grids != 5 {
		t.Errorf("the summary is %+v", s)
	}
	f.hasRows(5)
}

func TestTheLastCheckLeavesNewInputsAndGivesUpOnOneThatKeepsChanging(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, f.run(t.Context()))
	f.put("data/half.jsonl", "[[0,")
	if s := testenv.Must(f.job.Finish(t.Context(), nil)); s.Files != 1 || len(s.Arrived) != 1 || s.Counts.Invalid != 0 {
		t.Errorf("the summary is %+v", s)
	}
	text := shaft
	edit := func() { text += shaft; f.put("data/g.jsonl", text) }
	edit()
	_, err := f.job.Finish(t.Context(), func(ctx context.Context) error {
		defer edit()
		return f.run(ctx)
	})
	if err == nil || !strings.Contains(err.Error(), "g.jsonl has been labelled 4 times") {
		t.Errorf("got %v", err)
	}
}

func TestAnInputThatCannotBeReadCostsNoOtherItsOutput(t *testing.T) {
	f := newFixture(t)
	gone := f.task.Files[0]
	gone.Path, gone.Location = "data/gone.jsonl", locate("data/gone.jsonl")
	f.task.Files = append([]task.File{gone}, f.task.Files...)
	f.task.Outputs = append([]task.Output{{Name: "gone.jsonl"}}, f.task.Outputs...)
	if err := f.write(nil); !errors.Is(err, input.ErrRead) || !strings.Contains(err.Error(), "gone.jsonl") {
		t.Errorf("got %v", err)
	}
	f.hasRows(20_000)
}

func TestNoNameOrLinkLeadsOutOfTheFolder(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, cmp.Or(os.Mkdir("other", 0o700), os.Symlink("../other", "out/up"), os.Symlink(testenv.Must(filepath.Abs("other")), "out/far")))
	for _, name := range []string{"../other/g.jsonl", testenv.Must(filepath.Abs("other/g.jsonl")), "up/g.jsonl", "far/new/g.jsonl", "a/../.snakeq/mark", ""} {
		f.task.Outputs[0].Name = name
		if err := f.write(nil); err == nil || !strings.Contains(err.Error(), "out") {
			t.Errorf("%q gives %v", name, err)
		}
	}
	// A link under the output's own name is neither followed nor replaced.
	f.put("other/g.jsonl", "theirs")
	testenv.Check(t, os.Symlink("../other/g.jsonl", "out/g.jsonl"))
	f.task.Outputs[0].Name = "g.jsonl"
	if err := f.write(nil); !errors.Is(err, errTaken) {
		t.Errorf("a link gives %v", err)
	}
	if got := testenv.Must(os.ReadDir("other")); len(got) != 1 || string(testenv.Must(os.ReadFile("other/g.jsonl"))) != "theirs" {
		t.Errorf("the other folder has %v", got)
	}
	testenv.Check(t, os.Symlink("../out", "other/in"))
	for _, path := range []string{"../out", "in", testenv.Must(filepath.Abs("out"))} {
		if _, err := Open(t.Context(), locate("other"), path, f.job.ID()); err == nil || !strings.Contains(err.Error(), "outside") {
			t.Errorf("the folder %q gives %v", path, err)
		}
	}
}

// These are as the first release with output folders wrote them.
const (
	markV3    = `{"version":3,"id":"k","base":"../data","options":{"only":["solved"],"keep_grid":true,"reading":{"key":"grid"}}}`
	receiptV3 = `{"version":3,"input":"g.jsonl","input_stamp":"2 1000000000","output":"g.jsonl","output_stamp":"3 2000000000",` +
		`"counts":{"grids":3,"solved":2,"invalid":1,"rotations":{"2":2}},"kept":{"grids":2,"solved":2},"notes":{"Coloured":["g.jsonl","","","",""]},"seconds":0.1}`
	receiptNameV3 = "30d1df5240e82a2e3fbae14dbf7316b3.done"
)

func TestAFolderOfVersion3(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, os.MkdirAll("out/"+receiptFolder, 0o700))
	for name, text := range map[string]string{"data/g.jsonl": "in", "out/g.jsonl": "out", "out/" + storage.MarkFile: markV3, "out/" + receiptFolder + "/" + receiptNameV3: receiptV3} {
		f.put(name, text)
	}
	testenv.Check(t, cmp.Or(os.Chtimes("data/g.jsonl", time.Time{}, time.Unix(1, 0)), os.Chtimes("out/g.jsonl", time.Time{}, time.Unix(2, 0))))
	r := request
	r.Input.Key, r.Options = "grid", Options{Only: []string{"solved", "solved"}, KeepGrid: true}
	label := func() (Summary, error) {
		f.job = testenv.Must(NewJob(t.Context(), r))
		if err := cmp.Or(f.job.Begin(t.Context()), f.run(t.Context())); err != nil {
			return Summary{}, err
		}
		return f.job.Finish(t.Context(), nil)
	}
	f.put("data/g.jsonl", `{"grid":`+shaft+"}") // the receipt is of an earlier version of the input
	for doneBefore := range 2 {
		if s := testenv.Must(label()); s.DoneBefore != doneBefore || s.Kept.Grids != 1 || f.job.ID() != "k" {
			t.Errorf("run %d has the summary %+v", doneBefore, s)
		}
		f.hasRows(1)
	}

	// A torn receipt proves nothing, and nor does one for an output that has been edited since.
	for receipt, seconds := range map[string]int64{receiptV3[:40]: 2, receiptV3: 3} {
		testenv.Check(t, os.RemoveAll("out/"+ownerFolder))
		f.put("out/"+storage.MarkFile, markV3)
		f.put("out/"+receiptFolder+"/"+receiptNameV3, receipt)
		f.put("out/g.jsonl", "out")
		testenv.Check(t, os.Chtimes("out/g.jsonl", time.Time{}, time.Unix(seconds, 0)))
		if _, err := label(); !errors.Is(err, errTaken) {
			t.Errorf("%s gives %v", receipt, err)
		}
	}
	for text, want := range map[string]string{
		`{"version":5,"id":7}`: "newer format", strings.Replace(markV3, `"only"`, `"later"`, 1): "newer format",
		markV3[:30]: "damaged", `{"version":3}`: "damaged", "": "has files that snakeq did not write",
	} {
		f.put("out/"+storage.MarkFile, text)
		if _, err := NewJob(t.Context(), r); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("the mark %q gives %v", text, err)
		}
	}
}

func TestOfTwoJobsThatBeginOneFolderOnlyOneMakesTheMark(t *testing.T) {
	f := newFixture(t)
	testenv.Check(t, os.RemoveAll("out"))
	other := request
	other.Options.Paths = true
	first, twin, rival := testenv.Must(NewJob(t.Context(), request)), testenv.Must(NewJob(t.Context(), request)), testenv.Must(NewJob(t.Context(), other))
	testenv.Check(t, cmp.Or(first.Begin(t.Context()), twin.Begin(t.Context())))
	if err := rival.Begin(t.Context()); !errors.Is(err, ErrRefused) || first.ID() != twin.ID() {
		t.Errorf("the ids are %s and %s, and other options give %v", first.ID(), twin.ID(), err)
	}
	if _, err := Open(t.Context(), locate("."), "out", f.job.ID()); !errors.Is(err, ErrOtherFolder) {
		t.Errorf("the id of the folder that was removed gives %v", err)
	}
}

func TestTheSlowestFileIsNamedOnlyIfItHeldUpTheRest(t *testing.T) {
	for want, seconds := range map[string][]float64{"1": {1, 9, 2}, "": {9, 8}} {
		var inputs []*Input
		for i, s := range seconds {
			inputs = append(inputs, &Input{Listed: strconv.Itoa(i), receipt: &Receipt{Seconds: s}})
		}
		if got, _ := straggler(inputs, 10*time.Second); got != want {
			t.Errorf("of %v, the slowest is %q", seconds, got)
		}
	}
}
