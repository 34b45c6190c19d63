//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// These tests keep the promise that what a release has stored opens whole in every later one.

func forEachRelease(t *testing.T, test func(t *testing.T, commit string)) {
	t.Parallel()
	for _, commit := range testenv.Releases {
		t.Run(commit, func(t *testing.T) { test(t, commit) })
	}
}

// copySamples returns a folder of the samples, without the table of their answers.
func (s shell) copySamples() string {
	const dir = "inputs"
	testenv.Check(s.t, os.CopyFS(filepath.Join(s.dir, dir), os.DirFS("../../grid/gridfile/testdata/inputs")))
	testenv.Check(s.t, os.Remove(filepath.Join(s.dir, dir, "expected.tsv")))
	return dir
}

func TestWhatTheReleaseStoredOpensWhole(t *testing.T) {
	forEachRelease(t, testWhatTheReleaseStoredOpensWhole)
}

func testWhatTheReleaseStoredOpensWhole(t *testing.T, commit string) {
	s, r := withRedis(t)
	old := s.released(commit)
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	samples := s.copySamples()

	w := old.worker()
	old.run(1, "enqueue", "--batch", "done", "--paths", samples)
	stored := old.run(1, "results", "--wait", "done").Out.String()
	cached := old.run(1, "get", "--paths", samples).Out.String()
	w.Kill()
	old.run(0, "enqueue", "--batch", "queued", "--priority", "low", d.Path)
	old.run(0, "enqueue", "--batch", "cancelled", d.Path)
	old.run(0, "cancel", "cancelled")
	enqueuer, _ := old.halfway(d)
	enqueuer.Kill()

	if s.run(1, "results", "done").Out.String() != stored || s.run(1, "get", "--paths", samples).Out.String() != cached {
		t.Error("the rows of a finished batch, or the cached answers, read differently")
	}
	for _, batch := range []string{"done", "cancelled"} {
		was, is := old.status(batch), s.status(batch)
		if commit == testenv.FirstRelease {
			was.Uncompared = was.Done // its workers count no mismatches, and the status says so
		}
		if was.Finished = is.Finished; was != is || is.Finished < is.Created { // a release stores that time, but does not print it
			t.Errorf("the status %+v reads as %+v", was, is)
		}
	}
	s.run(1, "enqueue", "--batch", "done", "--paths", samples)
	s.worker()
	s.finish("queued", d)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
	for _, batch := range []string{"done", "queued", "cancelled", "b"} {
		s.run(0, "rm", batch)
	}
	if left := r.Client.Keys(t.Context(), "snakeq:v1:batch*").Val(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRowsAreThoseOfTheRelease(t *testing.T) { forEachRelease(t, testRowsAreThoseOfTheRelease) }

func testRowsAreThoseOfTheRelease(t *testing.T, commit string) {
	s := newShell(t)
	samples := s.copySamples()
	// Which of two equal grids comes from the cache depends on where the input is cut.
	printed := func(s shell, format string) string {
		return strings.NewReplacer("true", "", "false", "").Replace(s.run(1, "run", "--paths", "--format", format, samples).Out.String())
	}
	for _, format := range []string{"jsonl", "csv"} {
		if was, is := printed(s.released(commit), format), printed(s, format); was != is {
			t.Errorf("%s was:\n%s\nand is:\n%s", format, was, is)
		}
	}
}

func TestAFleetOfOldAndNewProcesses(t *testing.T) { forEachRelease(t, testAFleetOfOldAndNewProcesses) }

func testAFleetOfOldAndNewProcesses(t *testing.T, commit string) {
	s, r := withRedis(t)
	old := s.released(commit)
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)

	// The release resumes a batch of ours, sweeps it when our worker dies, and reads it.
	enqueuer, _ := s.halfway(d)
	enqueuer.Kill()
	old.run(0, "enqueue", "--batch", "b", d.Path)
	victim, _ := heldWorker(s, r)
	victim.Kill()
	says(t, old.worker("--concurrency", "1"), "sending a copy")
	old.finish("b", d)
	s.finish("b", d)

	// Both kinds of worker share the batches of both kinds of enqueuer.
	s.worker("--concurrency", "1")
	more := testenv.NewDataset(t, "g.pbm", 100_000, 16, 2)
	for batch, sender := range map[string]shell{"by-old": old, "by-new": s} {
		sender.run(0, "enqueue", "--batch", batch, more.Path)
		old.finish(batch, more)
		s.finish(batch, more)
	}
	testenv.Eventually(t, "both have worked", func() bool {
		listed := old.run(0, "workers").Out.String()
		return strings.Count(listed, "\n") == 2 && !strings.Contains(listed, `"grids":0,`)
	})
}

func TestOutputsAreThoseOfTheLastRelease(t *testing.T) {
	s := newShell(t)
	old := s.released(testenv.LastRelease)
	s.writeCases(sampleCases(1))
	inputs := " --no-cache in.jsonl in.csv in.parquet " + s.copySamples() + " --exclude expected.tsv " + abs(t, "../../grid/gridfile/testdata/reported")
	for _, command := range []string{"run --paths", "run --stats", "check", "label --paths", "label --fields index,grid,note,moves"} {
		for _, format := range []string{"jsonl", "csv"} {
			args := strings.Fields(command + " --format " + format + inputs)
			if was, is := old.run(1, args...).Out.String(), s.run(1, args...).Out.String(); was != is {
				t.Errorf("%s as %s was:\n%s\nand is:\n%s", command, format, was, is)
			}
		}
	}
	for _, command := range []string{"run --no-cache in.jsonl", "run --stats in.jsonl", "label in.jsonl", "label in.parquet", "gen -n 9 --with-answers"} {
		old.start(strings.Fields(command + " -o old.parquet")...).Status()
		s.start(strings.Fields(command + " -o new.parquet")...).Status()
		if was, is := s.openParquet("old.parquet").Schema().Columns(), s.openParquet("new.parquet").Schema().Columns(); !reflect.DeepEqual(was, is) {
			t.Errorf("%s wrote the columns %q, and writes %q", command, was, is)
		}
		// That release made a member optional even if the input's was required.
		read := func(name string) string {
			return strings.NewReplacer(", nullable", "", " nullable", "").Replace(fmt.Sprintf("%s", s.arrow("read", name)))
		}
		if was, is := read("old.parquet"), read("new.parquet"); was != is {
			t.Errorf("%s wrote\n%s\nand writes\n%s", command, was, is)
		}
	}
}

func TestSharedBatchesOfTheLastReleaseOpenWhole(t *testing.T) {
	s, _, d := sharing(t, 40_000)
	old := s.released(testenv.LastRelease)
	s.write("bad.jsonl", strings.Repeat(shaft+"\n[[0,2],[0,0]]\n", 100))
	options := []string{"--invert", "--crop", "0:,1:", "--threshold", "9", "--wall", "x", "--split", "1KB", "--shared", "--batch", "done", "bad.jsonl"}
	w := old.worker()
	old.run(0, append([]string{"enqueue"}, options...)...)
	stored := old.run(1, "results", "--wait", "done").Out.String()
	w.Kill()
	old.share("g.jsonl")

	contains(t, stored, `"line 200: `)
	was, is := old.status("done"), s.status("done")
	if was.Finished = is.Finished; s.run(1, "results", "done").Out.String() != stored || was != is {
		t.Error("a finished batch reads differently")
	}
	s.run(0, append([]string{"enqueue"}, options...)...)
	s.share("g.jsonl")
	s.worker()
	s.finish("b", d)
	old.finish("b", d)
	s.run(0, "rm", "done")
	s.run(0, append([]string{"enqueue", "--no-cache"}, options...)...)
	if was, is := old.run(1, "results", "--wait", "done").Out.String(), s.run(1, "results", "done").Out.String(); was != is {
		t.Error("the release reads our rows differently")
	}
}

// The last release answers a grid in a comment, which this one skips.
func TestAShardIsHandedOverBetweenReleases(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                string
		oldFirst, commented bool
		failure             string
	}{
		{"to us", true, false, ""},
		{"from us", false, false, ""},
		{"to us, read otherwise", true, true, "reads other rows than an earlier one has stored"},
		{"from us, read otherwise", false, true, "it changed while it was being read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, r, d := sharing(t, 100_000)
			if c.commented {
				s.write("g.jsonl", strings.Replace(s.read("g.jsonl"), "\n", " # was [[0,0],[0,0]]\n", 10))
			}
			first, second := s, s.released(testenv.LastRelease)
			if c.oldFirst {
				first, second = second, first
			}
			s.share("--split", "0", "g.jsonl")
			victim, _ := heldAt(first, r, d, 40_000)
			s.until("b", "has pages", func(got status) bool { return got.Done > 0 })
			victim.Kill()
			w := second.worker()
			if c.failure == "" {
				s.finish("b", d)
				return
			}
			before := s.status("b").Done
			s.fails(3, "results --wait b", "g.jsonl: ", c.failure)
			if after := s.status("b").Done; after != before {
				t.Errorf("%d rows have followed those of the other release", after-before)
			}
			if !c.oldFirst {
				w.Kill()
				s.worker()
				s.run(0, "retry", "b")
				s.finish("b", d)
			}
		})
	}
}
