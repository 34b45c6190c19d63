//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/testenv"
)

// These tests keep the promise that what a release has stored opens whole in every later one.

// copySamples returns a folder of the samples, without the table of their answers.
func (s shell) copySamples() string {
	const dir = "inputs"
	testenv.Check(s.t, os.CopyFS(filepath.Join(s.dir, dir), os.DirFS("../grid/gridfile/testdata/inputs")))
	testenv.Check(s.t, os.Remove(filepath.Join(s.dir, dir, "expected.tsv")))
	return dir
}

func TestWhatTheReleaseStoredOpensWhole(t *testing.T) {
	s, r := withRedis(t)
	old := s.released()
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
		was.Uncompared = was.Done // its workers count no mismatches, and the status says so
		if was != is {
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

func TestRowsAreThoseOfTheRelease(t *testing.T) {
	s := newShell(t)
	samples := s.copySamples()
	// Which of two equal grids comes from the cache depends on where the input is cut.
	printed := func(s shell, format string) string {
		return strings.NewReplacer("true", "", "false", "").Replace(s.run(1, "run", "--paths", "--format", format, samples).Out.String())
	}
	for _, format := range []string{"jsonl", "csv"} {
		if was, is := printed(s.released(), format), printed(s, format); was != is {
			t.Errorf("%s was:\n%s\nand is:\n%s", format, was, is)
		}
	}
}

func TestAFleetOfOldAndNewProcesses(t *testing.T) {
	s, r := withRedis(t)
	old := s.released()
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
