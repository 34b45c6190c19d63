//go:build unix

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/test/testenv"
)

// withFleet returns a shell whose folder is both roots of every worker.
func withFleet(t *testing.T) (shell, *testenv.Redis) {
	s, r := withRedis(t)
	return s.quick().with("SNAKEQ_DATA_ROOT=.", "SNAKEQ_OUTPUT_ROOT=."), r
}

// bothWays runs a test in the process and on a fleet. label is how its commands begin.
func bothWays(t *testing.T, test func(t *testing.T, s shell, label string)) {
	t.Parallel()
	t.Run("process", func(t *testing.T) { test(t, newShell(t), "label ") })
	t.Run("fleet", func(t *testing.T) {
		s, _ := withFleet(t)
		s.worker()
		test(t, s, "label --shared ")
	})
}

const noRoute = "[[0,0,1],[0,0,1],[1,1,1],[0,0,1],[0,0,0]]" // of the size of shaft

func TestASecondRunDoesOnlyWhatIsLeft(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		label += "data --output-dir out"
		s.put("data/train/0.jsonl", largeShard(shaft), "data/train/1.jsonl", shaft, "data/test/0.json", shaft, "data/README.md", "words", "data/dataset_info.json", "{}")
		s.fails(0, label, "4,003 grids: 4,003 solved", "3 files in out: 3 written, 0 done before", "passed over 2 files")
		s.holds("out", "test/0.jsonl train/0.jsonl train/1.jsonl")
		before := testenv.Must(os.Stat(s.path("out/train/1.jsonl")))
		p := s.fails(0, label+" --stats", "4,003 grids", "0 written, 3 done before", "passed over 2 files")
		contains(t, p.Out.String(), `{"grids":4003,"solved":4003,`, `"rotations":{"2":4003}`)

		s.put("data/train/2.jsonl", shaft, "data/train/0.jsonl", largeShard(noRoute))
		s.fails(0, label, "4,003 solved, 1 no_route", "2 written, 2 done before")
		testenv.Check(t, os.Remove(s.path("out/test/0.jsonl")))
		testenv.Check(t, os.Chtimes(s.path("out/train/2.jsonl"), time.Time{}, time.Unix(1, 0))) // as in a copy of the folder
		s.fails(0, label, "2 written, 2 done before")
		files := s.holds("out", "test/0.jsonl train/0.jsonl train/1.jsonl train/2.jsonl")
		if files["train/2.jsonl"] != files["test/0.jsonl"] || !os.SameFile(before, testenv.Must(os.Stat(s.path("out/train/1.jsonl")))) {
			t.Error("an output is wrong, or a good one was written again")
		}

		// What was done before still counts for the exit status.
		s.put("data/wrong.jsonl", `{"grid":`+shaft+`,"expected":5}`)
		s.fails(1, label, "1 written")
		s.fails(1, label, "0 written", "mismatch: wrong.jsonl #0 is 7, expected 5")
		testenv.Check(t, os.Remove(s.path("data/wrong.jsonl")))
		s.fails(1, label, "input gone: out/wrong.jsonl")
		s.fails(1, strings.Replace(label, "data", "data/train", 1), "3 files in out: 0 written", "input gone: out/wrong.jsonl")
		s.fails(0, label+" --keep-orphans", "4 files in out: 0 written")
		s.holds("out", "test/0.jsonl train/0.jsonl train/1.jsonl train/2.jsonl wrong.jsonl")
	})
}

func TestAFileThatDescribesAnInputCountsAsPartOfIt(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		s.put("data/1.in", "2\n0 0\n0 0\n", "data/1.out", "1\n")
		s.fails(0, label+"data --output-dir out", "1 of 1 as expected")
		s.put("data/1.out", "2\n")
		s.fails(1, label+"data --output-dir out", "1 written", "1 mismatched")
		contains(t, s.holds("out", "1.jsonl")["1.jsonl"], `"expected":2`)
	})
}

func TestNamesAreMirroredFromTheBase(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		s.put("p/data/a/0.jsonl", shaft, "p/data/b/0.jsonl", shaft, "p/data/c/0.jsonl", shaft, "p/other.jsonl", shaft, "blob", shaft)
		testenv.Check(t, os.Symlink("../../../blob", s.path("p/data/b/link.jsonl")))
		s.fails(0, label+"p/data/a p/data/b/ ./p/data/a/0.jsonl --output-dir p/out --fields source,moves", "3 files")
		testenv.Check(t, os.Rename(s.path("p"), s.path("q")))
		s.fails(0, label+s.path("q/data")+" --output-dir q/out/ --fields source,moves", "1 written, 3 done before")
		contains(t, s.holds("q/out", "a/0.jsonl b/0.jsonl b/link.jsonl c/0.jsonl")["c/0.jsonl"], `{"source":"c/0.jsonl","moves":7}`)
		s.fails(2, label+"q/other.jsonl --output-dir q/out --fields source,moves", "lies outside")

		// The output folder is no input, even inside one.
		for _, written := range []string{"4 written", "0 written"} {
			s.fails(0, label+"q/data --output-dir q/data/out --format csv", "4 files", written)
		}
		s.holds("q/data/out", "a/0.csv b/0.csv b/link.csv c/0.csv")
	})
}

func TestWhatAnOutputFolderRefuses(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		s.put("data/a.jsonl", shaft, "theirs/deep/notes.txt", "mine", "fresh/.keep", "", "twins/a.json", shaft, "twins/a.txt", shaft, "twins/0.json", shaft)
		for args, want := range map[string]string{
			"data --output-dir theirs": "did not write, such as deep/notes.txt", "data --output-dir data/a.jsonl": "is a file",
			"data --output-dir .": "did not write", "- --output-dir new": "stream", "twins --output-dir new": "would both be written to a.jsonl",
			"data --output-dir new --unique": "--unique", "data --output-dir new --fields cached": "cached", "data --output-dir new --format table": "table",
			"data --output-dir new -o x.csv": "not both", "nothing --output-dir new": "no such file", "data --output-dir=": "needs a name",
		} {
			s.fails(2, label+args, want)
		}
		s.hasOnly("data", "fresh", "theirs", "twins")
		s.holds("theirs", "deep/notes.txt")

		s.fails(0, label+"data --output-dir fresh --only solved,no_route")
		s.fails(0, label+"data --output-dir fresh/inner")
		s.fails(0, label+"data --output-dir fresh --only no_route,solved", "1 done before")
		s.fails(2, label+"fresh --output-dir fresh --only no_route,solved", "never read as input")
		for _, other := range []string{"--paths", "--invert", "--format csv", "--keep-grid=false", "--fields moves", "--rotations 2"} {
			s.fails(2, label+"data --output-dir fresh --only solved,no_route "+other, `was begun with --only=no_route,solved, and this has`)
		}
	})
}

func TestInputsWithoutRecordsOrWithOnlyBadOnes(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		s.put("data/blank.jsonl", "", "data/list.json", "[]\n", "data/head.csv", "id,maze\n", "data/good.csv", "id,maze\na,\"[[0,0],[0,0]]\"\n")
		s.fails(0, label+"data --output-dir out", "1 grid: 1 solved", "4 files")
		s.put("data/stack.npy", "\x93NUMPY\x01\x00\x3f\x00{'descr': '|u1', 'fortran_order': False, 'shape': (0, 4, 4), }\n")
		s.put("data/bad.csv", "id,maze\nb,\"[[0,0],[0]]\"\n")
		s.fails(1, label+"data --output-dir out", "1 solved, 1 invalid", "2 written")
		files := s.holds("out", "bad.csv blank.jsonl good.csv head.csv list.jsonl stack.jsonl")
		const header = "id,maze,hash,outcome,moves,rotations,error\n"
		if files["blank.jsonl"]+files["list.jsonl"]+files["stack.jsonl"] != "" || files["head.csv"] != header ||
			!strings.HasPrefix(files["good.csv"], header+`a,"[[0,0],[0,0]]",`) || !strings.HasPrefix(files["bad.csv"], header+`b,"[[0,0],[0]]",,invalid,,,`) {
			t.Errorf("the outputs are %q", files)
		}
		s.fails(0, label+"data/good.csv --output-dir none --only no_route", "the filters kept 0")
		if got := s.holds("none", "good.csv")["good.csv"]; got != header {
			t.Errorf("with no row kept, the output is %q", got)
		}
		testenv.Check(t, os.Mkdir(s.path("empty"), 0o700))
		s.fails(1, label+"empty --output-dir nothing", "empty holds no input")
	})
}

func TestADamagedRowGroupCostsOnlyItsOwnRecords(t *testing.T) {
	s := newShell(t)
	s.writeCases(sampleCases(1))
	data := []byte(s.read("in.parquet"))
	chunk := testenv.Must(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).Metadata().RowGroups[1].Columns[1].MetaData
	clear(data[chunk.DataPageOffset:][:20])
	s.put("data/in.parquet", string(data))
	s.fails(1, "label data --output-dir out", "36 grids", "2 invalid")
	if got, want := s.answers("out"), s.answers("data"); got != want {
		t.Errorf("the output has the answers\n%s\nwant\n%s", got, want)
	}
	for _, row := range testenv.Decode[record](t, stdout(s.run(1, "label", "out", "--fields", "id,hash,input_hash"))) {
		if !bytes.Equal(row["hash"], row["input_hash"]) && row["hash"] != nil {
			t.Errorf("a record has the answer of another: %s", row)
		}
	}
}

// withLittleDisk lets no file grow past 50 KB, which is a full disk that needs no mount.
func (s shell) withLittleDisk() shell {
	script := filepath.Join(s.t.TempDir(), "limited")
	testenv.Check(s.t, os.WriteFile(script, []byte("#!/bin/sh\nulimit -f 100\nexec "+s.binary+` "$@"`), 0o700))
	s.binary = script
	return s
}

func TestAnOutputThatCannotBeWritten(t *testing.T) {
	s, _ := withFleet(t)
	host := "on " + testenv.Must(os.Hostname()) + ": cannot write "
	s.put("data/big.jsonl", strings.Repeat(shaft+"\n", 5000))
	limited := s.withLittleDisk().worker()
	for _, format := range []string{"jsonl", "parquet"} {
		s.withLittleDisk().fails(3, "label data --output-dir "+format+" --format "+format, "cannot write "+format+"/big."+format+": file too large")
		s.fails(3, "label data --shared --batch "+format+" --output-dir "+format+" --format "+format, host, "/big."+format+": file too large")
		s.holds(format, "")
	}
	limited.Kill()
	s.worker()
	s.run(0, "retry", "jsonl")
	s.run(0, "wait", "jsonl")
	s.holds("jsonl", "big.jsonl")

	s.put("data/sub/a.jsonl", shaft, "jsonl/sub", "in the way")
	s.fails(3, "label data --shared --batch jsonl --output-dir jsonl --format jsonl", host, "/jsonl/sub/a.jsonl: ")
	s.holds("jsonl", "big.jsonl sub")

	s.put("odd/a.jsonl", `{"grid":`+shaft+`,"bell":"\u0007"}`, "odd/b.jsonl", shaft)
	s.fails(2, "label odd --output-dir csv --format csv", "csv/a.csv: a.jsonl #0: ", "control character")
	s.holds("csv", "b.csv")
}
