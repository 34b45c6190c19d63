//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

const (
	byValue  = "by value: the grids went through Redis"
	attended = "shared: the workers and this command have read the files"
)

// A choosing is a folder whose data/ is large for the size of its tasks, so that enqueue may share it.
type choosing struct {
	shell
	redis *testenv.Redis
	want  *testenv.Process // what results prints by value, and how it exits
}

func newChoosing(t *testing.T) choosing {
	s, r := withRedis(t)
	s = s.quick().with("SNAKEQ_SPLIT=64KB")
	d := testenv.NewDataset(t, "g.jsonl", 12_000, 8, 1)
	lines := string(testenv.Must(os.ReadFile(d.Path)))
	half := strings.Index(lines[len(lines)/2:], "\n") + len(lines)/2 + 1
	s.put("data/a.jsonl", lines[:half]+"[[0,0],[0]]\n"+lines[half:], "data/b.json", shaft, "data/notes.md", "no grid",
		// Past a limit, the later ranges of this file are given up too.
		"data/c.jsonl", lines[:half]+strings.Repeat("[", 2000)+"\n"+lines[half:])
	s.fails(1, "enqueue --shared=false --no-cache --batch value data", byValue)
	w := s.worker()
	c := choosing{s, r, s.run(1, "results", "--wait", "value")}
	contains(t, c.want.Out.String(), "the rest of the file is given up")
	w.Signal(os.Interrupt)
	w.Expect(0)
	s.run(0, "rm", "value")
	return c
}

// hasTheRowsOfByValue is for the batch b, once its enqueuer has returned.
func (c choosing) hasTheRowsOfByValue() {
	c.t.Helper()
	testenv.Check(c.t, os.RemoveAll(c.path("data")))
	got := c.run(1, "results", "--wait", "b").Out.String()
	if cachedField.ReplaceAllString(got, "") != cachedField.ReplaceAllString(c.want.Out.String(), "") {
		c.t.Errorf("the %d rows differ from the %d by value", strings.Count(got, "\n"), strings.Count(c.want.Out.String(), "\n"))
	}
}

// stuck starts a command whose one task gets as far as the cache, until it is released.
func (c choosing) stuck(args ...string) (p *testenv.Process, release func()) {
	proxy := testenv.StartProxy(c.t, c.redis.Addr, testenv.Faults{Hold: "snakeq:v1:grid:"})
	p = c.at(proxy.Addr).with("SNAKEQ_CONCURRENCY=1").start(args...)
	if args[0] == "worker" {
		c.untilWorkers(1)
	} else {
		testenv.Eventually(c.t, "the command is held", func() bool { return proxy.Counts().Held > 0 })
	}
	return p, func() { proxy.Set(testenv.Faults{}) }
}

// underWay returns when a worker that sees the files and the enqueuer are each stuck in a task.
func (c choosing) underWay() (worker, enqueuer *testenv.Process, release func()) {
	worker, _ = c.stuck("worker", "--data-root", ".")
	enqueuer, release = c.stuck("enqueue", "--batch", "b", "data")
	testenv.Eventually(c.t, "both have a task", func() bool { return strings.Count(c.run(0, "workers").Out.String(), `"batch":"b"`) == 2 })
	return worker, enqueuer, release
}

func (s shell) untilWorkers(n int) {
	testenv.Eventually(s.t, fmt.Sprint(n, " workers are alive"), func() bool { return strings.Count(s.run(0, "workers").Out.String(), "\n") == n })
}

func TestTheInputMayBeDeletedOnceEnqueueHasReturned(t *testing.T) {
	c := newChoosing(t)
	c.worker("--data-root", ".", "--cache-ttl", "5h")
	c.untilWorkers(1)
	c.fails(1, "enqueue --batch b data", attended, "2 invalid", "invalid: data/a.jsonl", "invalid: data/c.jsonl", "passed over: data/notes.md")
	if got := c.status("b"); got.State != "done" || !strings.Contains(got.Submitter, "@") {
		t.Errorf("status is %+v", got)
	}
	c.hasTheRowsOfByValue()

	keys := c.redis.Client.Keys(t.Context(), "snakeq:v1:grid:*").Val()
	if len(keys) < 11_000 {
		t.Errorf("the cache has %d entries", len(keys))
	}
	for _, key := range keys[:500] {
		if ttl := c.redis.Client.TTL(t.Context(), key).Val(); ttl < time.Hour {
			t.Fatalf("an entry expires in %v, and not as the fleet's do", ttl)
		}
	}
}

func TestAWorkerWithOtherFilesFailsNothing(t *testing.T) {
	for name, fill := range map[string]func(c choosing, other shell){
		"a stale copy": func(c choosing, other shell) {
			for _, name := range []string{"data/a.jsonl", "data/c.jsonl"} {
				text := c.read(name)
				from, to := len(text)/4, len(text)*3/4
				other.put(name, text[:from]+strings.ReplaceAll(text[from:to], "1", "0")+text[to:])
				// Its size and ends are the same, and so is the second of its time.
				modified := testenv.Must(os.Stat(c.path(name))).ModTime()
				testenv.Check(c.t, os.Chtimes(other.path(name), time.Time{}, modified.Truncate(time.Second)))
			}
		},
		"another folder with the same names": func(_ choosing, other shell) {
			other.put("data/a.jsonl", shaft, "data/b.json", "[[0,0],[0,0]]", "data/c.jsonl", shaft)
		},
	} {
		for _, comesLate := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", late: ", comesLate), func(t *testing.T) {
				c := newChoosing(t)
				other := c.shell
				other.dir = t.TempDir()
				fill(c, other)
				if !comesLate {
					c.worker("--data-root", ".")
					other.worker("--data-root", ".")
					c.untilWorkers(2)
					c.fails(1, "enqueue --batch b data", byValue, "hint: the worker on", filepath.Base(other.dir))
					c.hasTheRowsOfByValue()
					return
				}
				_, enqueuer, release := c.underWay()
				says(t, other.worker("--data-root", "."), "leaving a task to the command")
				if got := c.status("b"); got.State != "submitting" || got.Error != "" {
					t.Errorf("status is %+v", got)
				}
				release() // the first worker stays stuck, so its task falls to the command too
				contains(t, enqueuer.Expect(1).Err.String(), attended, "this command reads the files that a worker cannot", "has changed since")
				c.hasTheRowsOfByValue()
			})
		}
	}
}

func TestEnqueueEndsItsBatchWhenAllWorkersDie(t *testing.T) {
	c := newChoosing(t)
	worker, enqueuer, release := c.underWay()
	worker.Kill()
	release()
	contains(t, enqueuer.Expect(1).Err.String(), attended)
	c.hasTheRowsOfByValue()
}

func TestAnEnqueueThatIsKilledGoesOnAsItBegan(t *testing.T) {
	c := newChoosing(t)
	worker, enqueuer, _ := c.underWay()
	enqueuer.Kill()
	worker.Kill()
	c.until("b", "is interrupted", func(got status) bool { return got.State == "interrupted" })
	c.fails(3, "results --wait b", "resume it with")
	c.fails(2, "enqueue --batch b --shared=false data", "whether it is shared")
	c.fails(1, "enqueue --batch b data", attended) // although no worker is alive
	c.hasTheRowsOfByValue()
}

func TestAFileThatTheCommandCannotReadEndsIt(t *testing.T) {
	c := newChoosing(t)
	_, enqueuer, release := c.underWay()
	testenv.Eventually(t, "every task is admitted", func() bool {
		return strings.Contains(fmt.Sprint(c.redis.Client.Keys(t.Context(), "*:input:*").Val()), ":input:54")
	})
	testenv.Check(t, os.Rename(c.path("data/c.jsonl"), c.path("c.jsonl")))
	release()
	contains(t, enqueuer.Expect(3).Err.String(), "data/c.jsonl", "resume it with")
	testenv.Check(t, os.Rename(c.path("c.jsonl"), c.path("data/c.jsonl")))
	c.fails(1, "enqueue --batch b data", attended)
	c.hasTheRowsOfByValue()
}

func TestACommandInASubfolderFindsTheWorkersRoots(t *testing.T) {
	c := newChoosing(t)
	c.worker("--data-root", "..", "--output-root", "..")
	c.untilWorkers(1)
	c.fails(1, "enqueue --batch b data", attended)
	c.fails(0, "enqueue --batch forced --shared data")
	c.fails(1, "results --wait forced")
	c.fails(0, "label data/b.json --output-dir labelled --shared", "1 written")
	c.hasTheRowsOfByValue()
}

func TestTheSummarySaysWhyALargeInputWentByValue(t *testing.T) {
	c := newChoosing(t)
	c.fails(1, "enqueue data", byValue, "hint: no worker was alive")
	c.fails(1, "run data", attended)
	c.worker()
	c.untilWorkers(1)
	c.fails(1, "enqueue --batch b data", byValue, "hint: no worker has a data root")
	c.worker("--data-root", ".")
	c.untilWorkers(2)
	c.fails(1, "enqueue --batch b data", byValue) // a resume
	lacks(t, c.fails(0, "enqueue data/b.json", byValue).Err.String(), "hint")
	lacks(t, c.fails(1, "enqueue --shared=false data", byValue).Err.String(), "hint")

	c.write("array.json", "["+strings.Repeat(shaft+",", 40_000)+shaft+"]")
	c.fails(0, "enqueue array.json", byValue, "hint: array.json cannot be cut")
	for i := range 40 {
		c.put(fmt.Sprint("small/", i, ".jsonl"), strings.Repeat(shaft+"\n", 1000))
	}
	c.fails(0, "enqueue small", byValue, "hint: the files are small")
	c.fed(strings.NewReader(strings.Repeat(shaft+"\n", 100_000))).fails(0, "enqueue -", byValue, "can be read only once")
	testenv.Check(t, inspector(c.redis).PauseQueue("snakeq-files-normal"))
	c.fails(1, "enqueue data", byValue, "hint: a queue is paused")
}

func TestAFleetThatIsBusyWithMoreGetsTheGridsByValue(t *testing.T) {
	c := newChoosing(t)
	c.write("more.jsonl", strings.Repeat(c.read("data/a.jsonl"), 4))
	c.stuck("worker", "--data-root", ".")
	c.fails(0, "enqueue --shared more.jsonl")
	testenv.Eventually(t, "the worker is busy", func() bool { return strings.Contains(c.run(0, "workers").Out.String(), "more.jsonl") })
	c.fails(1, "enqueue --priority low data", byValue, "hint: the workers are busy")
	c.fails(1, "enqueue --batch b data", attended) // it would have its turn soon
	c.hasTheRowsOfByValue()
}

func TestEitherWayEndsWithExit3InARedisThatFills(t *testing.T) {
	skipIfRaced(t)
	d := testenv.NewDataset(t, "g.jsonl", 420_000, 4, 1)
	for way, flag := range map[string]string{attended: "--split=256KB", byValue: "--shared=false"} {
		t.Run(flag, func(t *testing.T) {
			const limit = 16 << 20
			s, r := withRedis(t, "--maxmemory", strconv.Itoa(limit))
			s = s.quick()
			s.dir = filepath.Dir(d.Path)
			s.worker("--data-root", ".")
			s.untilWorkers(1)
			command := "enqueue --no-cache --batch b g.jsonl " + flag
			said := s.fails(3, command, "there is no room in Redis", "can then be resumed").Err.String()
			used := testenv.Must(strconv.ParseFloat(regexp.MustCompile(`([\d.]+) MB of`).FindStringSubmatch(said)[1], 64))
			if share := used * (1 << 20) / limit; share < 0.75 || share > 0.97 {
				t.Errorf("it has stopped at %.2f of the limit", share)
			}
			if got := s.status("b"); got.State != "interrupted" {
				t.Errorf("status is %+v", got)
			}
			testenv.Check(t, r.Client.ConfigSet(t.Context(), "maxmemory", "64mb").Err())
			s.fails(0, command, way)
			s.finish("b", d)
		})
	}
}
