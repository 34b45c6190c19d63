//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// These tests keep the promise that what a release has stored opens whole in every later one, and that its commands
// print the same. They read testdata/released/COMMIT.tar.zst, which record_test.go has made with that release:
//
//	sample.json      a sample
//	redis/NAME.txt   a dump of Redis for each batch
//	files/           the folder in which the commands ran, with their inputs and output folders

// releases are the commits that released each stored format, from format 1 on.
var releases = []string{"840f6ce", "614aaa1", "e0c822a"}

// A sample is what one release did.
type sample struct {
	Batches []storedBatch
	Cached  transcript   // a look-up of answers that are in the dumps
	Printed []transcript // commands that need no Redis
	Parquet []transcript // likewise; their last argument is the Parquet file that they wrote

	dir string
}

// A transcript is a command, and what came of it.
type transcript struct {
	Command string
	Status  int
	Stdout  string
}

// A storedBatch is one that a release has left in some stage.
type storedBatch struct {
	Name  string
	Kind  string // value, shared or written
	Stage stage
	Input string // batches with equal inputs have equal rows

	Submit  transcript // an interrupted batch has only its command
	Status  transcript
	Results transcript
	Drained string // the rows that a reader has taken out of Redis
}

type stage string

const (
	stageDone        stage = "done"
	stageQueued      stage = "queued"
	stageCancelled   stage = "cancelled"
	stageInterrupted stage = "interrupted"  // its command was killed
	stageFailed      stage = "failed"       // some of its tasks were lost, or missed their files
	stageHalfStored  stage = "half-stored"  // its worker was killed in the middle of a task
	stageHalfDrained stage = "half-drained" // it was half stored, and then drained
	stageMisread     stage = "misread"      // it is half stored, with rows for grids in comments, which later releases skip
)

func samplePath(commit string) string {
	return filepath.Join("testdata", "released", commit+".tar.zst")
}

// openSample returns a shell in the folder where the release ran.
func openSample(t *testing.T, commit string) (shell, sample) {
	was := sample{dir: testenv.Unpack(t, samplePath(commit))}
	testenv.Check(t, json.Unmarshal(testenv.Must(os.ReadFile(filepath.Join(was.dir, "sample.json"))), &was))
	return shellIn(t, filepath.Join(was.dir, "files")), was
}

func forEachRelease(t *testing.T, test func(t *testing.T, commit string)) {
	t.Parallel()
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) { test(t, commit) })
	}
}

// replay runs a command again, which must exit as it did. It returns what the command prints now.
func (s shell) replay(was transcript) string {
	s.t.Helper()
	return s.fails(was.Status, upgraded(was.Command)).Out.String()
}

// upgraded takes the steps of the changelog.
func upgraded(command string) string {
	if strings.HasPrefix(command, "label ") && !strings.Contains(command, "--output-dir") {
		return command + " --keep-grid=false"
	}
	return command
}

// sameLines names the first line that differs.
func sameLines(t *testing.T, what, was, is string) {
	t.Helper()
	before, now := strings.Split(was, "\n"), strings.Split(is, "\n")
	for i := range min(len(before), len(now)) {
		if before[i] != now[i] {
			t.Errorf("%s: line %d was\n%s\nand is\n%s", what, i+1, before[i], now[i])
			return
		}
	}
	if was != is {
		t.Errorf("%s: there were %d lines, and there are %d", what, len(before), len(now))
	}
}

// whyUnreadable ends a row of check. Its words name the forms that a claim may have, and later releases take more of those.
var whyUnreadable = regexp.MustCompile(`(the claim cannot be read): .*`)

func TestCommandsPrintWhatTheReleasesDid(t *testing.T) {
	forEachRelease(t, func(t *testing.T, commit string) {
		t.Parallel()
		s, sample := openSample(t, commit)
		// Which of two equal grids comes from the cache depends on where the input is cut.
		withoutCached := strings.NewReplacer("true", "", "false", "").Replace
		for _, c := range sample.Printed {
			was, is := c.Stdout, s.replay(c)
			if !strings.Contains(c.Command, "--no-cache") {
				was, is = withoutCached(was), withoutCached(is)
			}
			sameLines(t, c.Command, whyUnreadable.ReplaceAllString(was, "$1"), whyUnreadable.ReplaceAllString(is, "$1"))
		}
	})
}

func TestWhatTheReleasesStoredOpensWhole(t *testing.T) {
	forEachRelease(t, func(t *testing.T, commit string) {
		testenv.OnEachStore(t, func(t *testing.T, store testenv.Store) {
			s, sample := restoreSample(t, commit, store)
			s.opensWhole(sample, commit, store)
		})
	})
}

// restoreSample puts all the batches of a release in a store.
func restoreSample(t *testing.T, commit string, store testenv.Store) (shell, sample) {
	s, sample := openSample(t, commit)
	for _, b := range sample.Batches {
		store.Restore(t, string(testenv.Must(os.ReadFile(filepath.Join(sample.dir, "redis", b.Name+".txt")))))
	}
	return s.quick().at(store.Redis.URL).with("SNAKEQ_REDIS_PASSWORD=" + store.Redis.Password), sample
}

// opensWhole reads each batch of a sample, takes it to its end, and removes it.
func (s shell) opensWhole(sample sample, commit string, store testenv.Store) {
	sameLines(s.t, "the cache", sample.Cached.Stdout, s.replay(sample.Cached))
	listed := s.run(0, "status").Out.String()
	for _, b := range sample.Batches {
		contains(s.t, listed, `"batch":"`+b.Name+`"`)
		s.readsAsItDid(b, commit)
	}

	s.worker("--data-root", ".", "--output-root", ".")
	remove := []string{"rm"}
	for _, b := range sample.Batches {
		s.goesOnToItsEnd(b, sample)
		remove = append(remove, b.Name)
	}
	s.run(0, remove...)
	if left := slices.Concat(store.Keys("snakeq:v?:batch*"), store.Keys("snakeq:v?:unfinished"), store.Keys("snakeq:v?:writing:*")); len(left) > 0 {
		s.t.Errorf("left behind: %v", left)
	}
}

func (s shell) readsAsItDid(b storedBatch, commit string) {
	s.t.Helper()
	if b.Stage == stageInterrupted { // a Redis that has just started gives enqueuers time to come back
		s.until(b.Name, "is interrupted", func(got status) bool { return got.State == "interrupted" })
	}
	sameLines(s.t, b.Results.Command, b.Results.Stdout, s.replay(b.Results))

	was, is := testenv.Decode[status](s.t, strings.NewReader(b.Status.Stdout))[0], s.status(b.Name)
	if commit == releases[0] {
		// It had neither field. Its rows say how many differ from their expected answers.
		was.Waiting, was.Mismatched = is.Waiting, mismatches(s.t, b.Results.Stdout)
	}
	was.Error = strings.ReplaceAll(was.Error, "chunk ", "task ")
	if hasEnded := b.Stage == stageDone || b.Stage == stageCancelled; hasEnded && was.Finished == "" {
		was.Finished = max(is.Finished, was.Created) // the release stored that time, but did not print it
	}
	if was != is {
		s.t.Errorf("the status was\n%+v\nand is\n%+v", was, is)
	}
}

func mismatches(t *testing.T, rows string) (n int) {
	for _, row := range testenv.Decode[testenv.Row](t, strings.NewReader(rows)) {
		if row.Moves != nil && row.Expected != nil && *row.Moves != *row.Expected {
			n++
		}
	}
	return n
}

// goesOnToItsEnd does what a user would for a batch in that stage, and checks its rows. It needs a worker.
func (s shell) goesOnToItsEnd(b storedBatch, sample sample) {
	s.t.Helper()
	switch b.Stage {
	case stageCancelled:
		s.fails(3, "wait "+b.Name, "cancelled")
		return
	case stageMisread:
		p := s.fails(3, "results --wait "+b.Name, "commented.jsonl: ", "reads other rows than an earlier one has stored")
		sameLines(s.t, b.Name, b.Results.Stdout, p.Out.String())
		return
	case stageFailed:
		s.run(0, "retry", b.Name)
	case stageInterrupted, stageDone:
		s.replay(b.Submit)
	case stageQueued:
		if b.Kind != "written" { // the others can be resumed while they run
			s.replay(b.Submit)
		}
	}
	s.until(b.Name, "is done", func(got status) bool { return got.State == "done" })

	whole := sample.Batches[slices.IndexFunc(sample.Batches, func(other storedBatch) bool {
		return other.Stage == stageDone && other.Input == b.Input
	})]
	was, is := testenv.Decode[status](s.t, strings.NewReader(whole.Status.Stdout))[0], s.status(b.Name)
	if is.Total != was.Total || is.Done != was.Done || is.Invalid != was.Invalid {
		s.t.Errorf("%s ends as %+v, and %s did as %+v", b.Name, is, whole.Name, was)
	}
	if b.Kind == "written" {
		s.sameFolders(whole.Name, b.Name)
		return
	}
	exit := whole.Results.Status
	if b.Stage == stageHalfDrained {
		exit = 3 // it cannot print them all
	}
	rows := b.Drained + s.run(exit, "results", b.Name).Out.String()
	sameLines(s.t, b.Name, cachedField.ReplaceAllString(whole.Results.Stdout, ""), cachedField.ReplaceAllString(rows, ""))
}

func TestTheOutputFoldersOfTheReleasesGoOnWithoutTheirRedis(t *testing.T) {
	t.Parallel()
	for _, commit := range releases[2:] { // the others wrote none
		s, sample := openSample(t, commit)
		for _, b := range sample.Batches {
			if b.Kind != "written" {
				continue
			}
			before := testenv.ReadFolder(t, s.path(b.Name))
			s.fails(0, "label "+b.Input+" --output-dir "+b.Name, " 0 done before") // their receipts only prove whose the files are
			s.fails(0, "label "+b.Input+" --output-dir "+b.Name, " 0 written")
			s.fails(0, "label "+b.Input+" --output-dir fresh")
			after := s.sameFolders("fresh", b.Name)
			if b.Stage == stageDone && !maps.Equal(before, after) {
				t.Errorf("the outputs in %s have changed", b.Name)
			}
		}
	}
}
