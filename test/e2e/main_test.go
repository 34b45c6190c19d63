//go:build unix

package e2e

import (
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/test/testenv"
)

var binaries testenv.Binaries

// raced gives snakeq the race detector. The tests' own process goes without: with it, making and checking datasets would take most of the time.
var raced = os.Getenv("E2E_RACE") != ""

func TestMain(m *testing.M) {
	if raced {
		binaries.Flags = []string{"-race"}
	}
	if err := flag.Set("test.parallel", "4"); err != nil { // most of these tests wait
		log.Fatal(err)
	}
	defer binaries.Remove()
	m.Run()
}

// skipIfRaced is for tests of memory and of volume. The race detector multiplies both memory and time.
func skipIfRaced(t *testing.T) {
	if raced {
		t.Skip("this test runs only without the race detector")
	}
}

// A shell runs snakeq in an empty folder, with only the settings that it is given.
type shell struct {
	t      *testing.T
	binary string
	dir    string
	env    []string
	stdin  io.Reader
}

func newShell(t *testing.T) shell {
	t.Parallel()
	return shellIn(t, t.TempDir())
}

func shellIn(t *testing.T, dir string) shell {
	return shell{t: t, binary: binaries.Current(t), dir: dir, env: append([]string{"GORACE=atexit_sleep_ms=0"}, testenv.RefusingProxy()...)}
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// quick is for tests that wait for a timing to run out.
func (s shell) quick() shell {
	s.binary = binaries.Quick(s.t)
	return s
}

func (s shell) at(redis string) shell { return s.with("SNAKEQ_REDIS=" + redis) }

func (s shell) fed(stdin io.Reader) shell {
	s.stdin = stdin
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := testenv.Command(s.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.dir, s.env, s.stdin
	return cmd
}

func (s shell) start(args ...string) *testenv.Process {
	s.t.Helper()
	return testenv.Start(s.t, s.command(args...))
}

func (s shell) run(status int, args ...string) *testenv.Process {
	s.t.Helper()
	return s.start(args...).Expect(status)
}

// fails runs a command that must exit with status and say all the texts on stderr.
func (s shell) fails(status int, args string, texts ...string) *testenv.Process {
	s.t.Helper()
	p := s.run(status, strings.Fields(args)...)
	contains(s.t, p.Err.String(), texts...)
	return p
}

func (s shell) worker(args ...string) *testenv.Process {
	s.t.Helper()
	p := s.start(append([]string{"worker"}, args...)...)
	says(s.t, p, "worker started")
	return p
}

type status = testenv.Status

// status returns the zero status for an unknown batch.
func (s shell) status(batch string) status {
	s.t.Helper()
	if p := s.start("status", batch); p.Status() == 0 {
		return testenv.Decode[status](s.t, stdout(p))[0]
	}
	return status{}
}

func (s shell) until(batch, what string, ok func(status) bool) {
	s.t.Helper()
	testenv.Eventually(s.t, "batch "+batch+" "+what, func() bool { return ok(s.status(batch)) })
}

// finish checks that a batch ends with every row right, once, in order, and with counters that match.
func (s shell) finish(batch string, d *testenv.Dataset) (cached int) {
	s.t.Helper()
	cached = d.Verify(s.t, stdout(s.run(0, "results", "--wait", batch)))
	if got, n := s.status(batch), len(d.Moves); got.State != "done" || got.Total != n || got.Done != n || got.Cached != cached || got.Invalid != 0 {
		s.t.Fatalf("status is %+v, want %d done and %d cached", got, n, cached)
	}
	return cached
}

// halfway starts an enqueuer of batch b that has sent some of d and waits for the rest, which rest supplies.
func (s shell) halfway(d *testenv.Dataset) (enqueuer *testenv.Process, rest func()) {
	s.t.Helper()
	data, err := os.ReadFile(d.Path)
	testenv.Check(s.t, err)
	r, w, err := os.Pipe()
	testenv.Check(s.t, err)
	s.t.Cleanup(func() { w.Close() })
	enqueuer = s.fed(r).start("enqueue", "--batch", "b", "-")
	r.Close()
	_, err = w.Write(data[:len(data)/2])
	testenv.Check(s.t, err)
	s.until("b", "has begun", func(got status) bool { return got.Total > 0 })
	return enqueuer, func() {
		go func() {
			_, _ = w.Write(data[len(data)/2:]) // the enqueuer may refuse it
			w.Close()
		}()
	}
}

func withRedis(t *testing.T, args ...string) (shell, *testenv.Redis) {
	s := newShell(t)
	r := testenv.StartRedis(t, args...)
	return s.at(r.Addr), r
}

func inspector(r *testenv.Redis) *asynq.Inspector { return asynq.NewInspectorFromRedisClient(r.Client) }

func pending(t *testing.T, r *testenv.Redis) []*asynq.TaskInfo {
	t.Helper()
	tasks, err := inspector(r).ListPendingTasks("snakeq-grids-normal", asynq.PageSize(1000))
	testenv.Check(t, err)
	return tasks
}

func stdout(p *testenv.Process) io.Reader { return strings.NewReader(p.Out.String()) }

func rows(t *testing.T, p *testenv.Process) []testenv.Row {
	t.Helper()
	return testenv.Decode[testenv.Row](t, stdout(p))
}

func says(t *testing.T, p *testenv.Process, text string) {
	t.Helper()
	testenv.Eventually(t, "it says "+text, func() bool { return strings.Contains(p.Err.String(), text) })
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.2000s", part, text)
		}
	}
}

// pipe returns a pipe whose reads give up, rather than hang.
func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	testenv.Check(t, err)
	testenv.Check(t, r.SetReadDeadline(time.Now().Add(testenv.Deadline)))
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func abs(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	testenv.Check(t, err)
	return path
}

const (
	shaft     = "[[0,0,1],[0,0,1],[0,1,1],[0,0,1],[0,0,0]]"
	shaftHash = "286eaea9973c434b81a6676da1778173cd71a9fc29d0ea7e461bec837df4e9c0"
)

// prints checks the exit status and all of stdout.
func (s shell) prints(status int, args, want string) {
	s.t.Helper()
	if got := s.run(status, strings.Fields(args)...).Out.String(); got != want {
		s.t.Errorf("%s printed\n%s\nwant\n%s", args, got, want)
	}
}

var cachedField = regexp.MustCompile(`,"cached":\w+`)
