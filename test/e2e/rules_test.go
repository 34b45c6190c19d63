//go:build unix

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/test/testenv"
)

// These tests keep the rules for an output folder and for a changed input, in the process and on a fleet.

// largeShard has one grid in its middle, where no stamp sees it.
func largeShard(middle string) string {
	return strings.Repeat(shaft+"\n", 2000) + middle + strings.Repeat("\n"+shaft, 2000)
}

// unpack puts a new file in the place of any other, with the fixed time of a reproducible archive.
func (s shell) unpack(name, text string) {
	testenv.Check(s.t, os.RemoveAll(s.path(name)))
	s.put(name, text)
	testenv.Check(s.t, os.Chtimes(s.path(name), time.Unix(0, 0), time.Unix(0, 0)))
}

func (s shell) swap(a, b string) {
	for _, move := range [][2]string{{a, "swapping"}, {b, a}, {"swapping", b}} {
		testenv.Check(s.t, os.Rename(s.path(move[0]), s.path(move[1])))
	}
}

func TestAReceiptNoticesAnotherFileOfTheSameSizeAndTime(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		label += "data --output-dir out"
		hasNoRouteIn := func(want ...string) {
			t.Helper()
			s.run(0, strings.Fields(label)...)
			for name, text := range s.holds("out", "a/0.jsonl a/1.jsonl b/0.jsonl") {
				if strings.Contains(text, "no_route") != slices.Contains(want, name) {
					t.Errorf("%s is stale", name)
				}
			}
		}
		s.unpack("data/a/0.jsonl", largeShard(shaft))
		s.unpack("data/a/1.jsonl", largeShard(noRoute))
		s.unpack("data/b/0.jsonl", largeShard(shaft))
		hasNoRouteIn("a/1.jsonl")
		s.swap("data/a/0.jsonl", "data/a/1.jsonl")
		hasNoRouteIn("a/0.jsonl")
		s.unpack("data/a/1.jsonl", largeShard(noRoute))
		hasNoRouteIn("a/0.jsonl", "a/1.jsonl")
		s.fails(0, label, "0 written")
	})
}

func TestOnlyWhatSnakeqWroteIsReplaced(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		label += "data --output-dir out"
		s.put("data/edited.jsonl", shaft, "data/private.jsonl", shaft, "data/renamed.json", shaft)
		s.fails(0, label)
		testenv.Check(t, os.Chmod(s.path("out/private.jsonl"), 0o600))
		testenv.Check(t, os.Rename(s.path("data/renamed.json"), s.path("data/renamed.txt")))
		edited, long := strings.Replace(s.read("out/edited.jsonl"), `"moves":7`, `"moves":8`, 1), strings.Repeat("n", 250)
		s.put("out/edited.jsonl", edited, "out/mine.jsonl", "mine", "data/mine.jsonl", shaft, "data/"+long+".json", shaft)
		s.put("data/private.jsonl", noRoute, "data/renamed.txt", noRoute, "data/z.jsonl", shaft)

		s.fails(3, label, "out/edited.jsonl stays as it is", "out/mine.jsonl stays as it is", long+".jsonl: file name too long")
		files := s.holds("out", "edited.jsonl mine.jsonl private.jsonl renamed.jsonl z.jsonl")
		if files["edited.jsonl"] != edited || files["mine.jsonl"] != "mine" {
			t.Errorf("the outputs are %q", files)
		}
		contains(t, files["private.jsonl"], "no_route")
		contains(t, files["renamed.jsonl"], "no_route") // it was the output of an input that is gone
		if mode := testenv.Must(os.Stat(s.path("out/private.jsonl"))).Mode().Perm(); mode != 0o600 {
			t.Errorf("a private output has the mode %o", mode)
		}

		for _, name := range []string{"out/edited.jsonl", "out/mine.jsonl", "data/" + long + ".json"} {
			testenv.Check(t, os.Remove(s.path(name)))
		}
		s.fails(0, label, "2 written")
		s.put("data/z.csv", "0,0\n0,0")
		s.fails(0, strings.Replace(label, "data", "data/z.csv", 1))
		s.put("data/z.txt", noRoute)
		s.fails(3, strings.Replace(label, "data", "data/z.txt", 1), "it is the output of z.jsonl, and not of z.txt")

		// A copy of the folder has other times, and a crash may lose a receipt.
		testenv.Check(t, errors.Join(os.CopyFS(s.path("copy"), os.DirFS(s.path("out"))), os.RemoveAll(s.path("copy/.snakeq/receipts"))))
		s.put("data/z.jsonl", noRoute)
		s.fails(0, strings.NewReplacer("data", "data/z.jsonl", " out", " copy").Replace(label), "1 written")
		contains(t, s.read("copy/z.jsonl"), "no_route")
	})
}

func TestAnOrphanIsNamedWhicheverPathsAreGiven(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		s.put("data/a/0.json", shaft, "data/b/0.json", shaft, "data/b/\xff.json", shaft)
		s.fails(0, label+"data --output-dir data/out")
		s.fails(0, label+"data/a/0.json --output-dir data/out")
		s.fails(0, "run data", "3 grids", "passed over: data/out")
		testenv.Check(t, os.Remove(s.path("data/b/0.json")))
		lacks(t, s.fails(1, label+"data/a/0.json --output-dir data/out", "input gone: data/out/b/0.jsonl", "--keep-orphans").Err.String(), "xff")
		lacks(t, s.fails(0, label+"data --output-dir data/out --keep-orphans").Err.String(), "gone")
	})
}

func TestTheTablesOfAFolderAgreeOrTheJobSaysWhere(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell, label string) {
		record := func(fields string) string { return `{"grid":` + shaft + fields + "}" }
		s.put("data/0.jsonl", "", "data/1.csv", "other,columns\n", "data/2.jsonl", record(`,"reward":1`), "data/3.jsonl", `{"grid":`+noRoute+`,"reward":0.5}`)
		for _, format := range []string{"csv", "parquet"} {
			command := label + "data --only solved --format " + format + " --output-dir " + format
			s.fails(0, command, "4 written")
			s.fails(0, command, "0 written")
		}
		for name, text := range s.holds("csv", "0.csv 1.csv 2.csv 3.csv") {
			if !strings.HasPrefix(text, "grid,reward,hash,outcome,moves,rotations,error\n") {
				t.Errorf("%s is %q", name, text)
			}
		}
		files := s.holds("parquet", "0.parquet 1.parquet 2.parquet 3.parquet")
		open := func(name string) *parquet.File {
			return testenv.Must(parquet.OpenFile(strings.NewReader(files[name]), int64(len(files[name]))))
		}
		for _, name := range []string{"0.parquet", "1.parquet", "3.parquet"} {
			if got := open(name); got.NumRows() != 0 || got.Schema().String() != open("2.parquet").Schema().String() {
				t.Errorf("%s has %d rows of %s", name, got.NumRows(), got.Schema())
			}
		}

		// Each of these is labelled by a job of its own.
		s.put("data/3.jsonl", record(`,"reward":0.5`), "data/4.jsonl", record(`,"reward":1,"tier":2`), "data/5.jsonl", `{"reward":1,"grid":`+shaft+"}")
		s.fails(1, label+"data/3.jsonl --only solved --format parquet --output-dir parquet",
			`the column "reward" is int64 in parquet/2.parquet, but double in parquet/3.parquet`)
		s.fails(1, label+"data/4.jsonl --only solved --format csv --output-dir csv", `the column "tier" is in csv/4.csv, but not in csv/2.csv`)
		s.fails(1, label+"data/5.jsonl --only solved --format csv --output-dir csv", `the column "grid" is number 1 in csv/2.csv, but not in csv/5.csv`)
		s.fails(0, label+"data/2.jsonl data/3.jsonl data/4.jsonl --output-dir lines")
	})
}

func TestAWorkerTakesNoOtherVersionOfAFile(t *testing.T) {
	s, _ := withRedis(t)
	s = s.quick()
	s.unpack("worker/g.jsonl", largeShard(shaft))
	s.put("g.jsonl", largeShard(noRoute))
	s.worker("--data-root", "worker")
	s.fails(0, "enqueue --shared --batch b g.jsonl")
	s.fails(3, "results --wait b", "a copy must keep its times")

	// A copy that has the whole seconds will do.
	s.put("worker/g.jsonl", largeShard(noRoute))
	second := testenv.Must(os.Stat(s.path("g.jsonl"))).ModTime().Truncate(time.Second)
	testenv.Check(t, os.Chtimes(s.path("worker/g.jsonl"), second, second))
	s.run(0, "retry", "b")
	s.fails(0, "results --wait b --stats", "4,000 solved, 1 no_route")

	// A resume takes nothing but the same time, and prints the id only if it has been taken.
	s.prints(0, "enqueue --shared --batch b g.jsonl", "b\n")
	s.put("g.jsonl", largeShard(shaft))
	testenv.Check(t, os.Chtimes(s.path("g.jsonl"), second, second.Add(time.Microsecond)))
	s.prints(2, "enqueue --shared --batch b g.jsonl", "")
	s.prints(0, "enqueue --batch v g.jsonl", "v\n")
	s.prints(2, "enqueue --batch v worker/g.jsonl", "")
}

func TestTheSummarySaysWhyMazesHaveNoRoute(t *testing.T) {
	s, _ := withFleet(t)
	s.worker()
	const hint = "30 of 30 grids have no free 2x2 block"
	s.put("mazes.jsonl", strings.Repeat(`[".........","########.",".........",".########","........."]`+"\n", 30))
	s.put("shut.jsonl", strings.Repeat(`["#######..","#######..","#########"]`+"\n", 30))
	for _, command := range []string{"run --redis= ", "run ", "run --shared ", "label --output-dir out ", "label --shared --output-dir fleet ", "label --output-dir out "} {
		s.fails(0, command+"mazes.jsonl", hint)
		lacks(t, s.fails(0, strings.ReplaceAll(command, "dir ", "dir shut-")+"shut.jsonl").Err.String(), "2x2")
	}
}

func TestAHintCanBePastedIntoAShell(t *testing.T) {
	s, _ := withRedis(t)
	root := filepath.Join(testenv.Must(filepath.EvalSymlinks(s.dir)), "it's $(here)")
	s.put("it's $(here)/sub/g.jsonl", shaft)
	s.worker("--data-root", root)
	s.dir = filepath.Join(root, "sub")
	s.fails(0, "enqueue --shared --data-root . --batch b g.jsonl")
	s.fails(3, "wait b", "--data-root '"+strings.ReplaceAll(root, "'", `'\''`)+"'")
}
