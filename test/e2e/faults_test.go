//go:build unix && full

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/testenv"
)

func queued(t *testing.T) (shell, *testenv.Redis, *testenv.Dataset) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 20_000, 16, 1)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	return s, r, d
}

func TestWorkerKilledWithATaskInHand(t *testing.T) {
	s, r, d := queued(t)
	victim, _ := heldWorker(s, r)
	victim.Kill()
	rescuer := s.worker()
	s.finish("b", d)
	// It was the sweeper that ended the batch, not asynq's own recovery a minute later.
	if n := strings.Count(rescuer.Err.String(), "sending it again"); n != 2 {
		t.Errorf("%d tasks were sent again, and 2 have stalled", n)
	}
}

func TestWorkerFrozenAndThawed(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	frozen, proxy := heldWorker(s, r)
	frozen.Signal(syscall.SIGSTOP)
	proxy.Set(testenv.Faults{})
	s.worker()
	s.finish("b", d)
	before := s.run(0, "results", "b").Out.String()
	frozen.Signal(syscall.SIGCONT)
	drained(t, r)
	if s.finish("b", d); s.run(0, "results", "b").Out.String() != before {
		t.Error("the thawed worker changed the rows")
	}
}

func TestSlowTasksAreNotSentAgainAndSurviveSIGTERM(t *testing.T) {
	s, r, d := queued(t)
	slow, proxy := heldWorker(s, r)
	other := s.worker()
	time.Sleep(10 * time.Second) // longer than a stall takes to be noticed
	slow.Signal(syscall.SIGTERM)
	time.Sleep(time.Second)
	if got := s.status("b"); got.Done != 16_000 {
		t.Errorf("status is %+v, want two tasks left", got)
	}
	proxy.Set(testenv.Faults{})
	contains(t, slow.Expect(0).Err.String(), "worker stopped", "grids=4000")
	s.finish("b", d)
	lacks(t, slow.Err.String()+other.Err.String(), "stalled")
}

func TestRedisKilledForLongerThanAnEnqueuerMayBeSilent(t *testing.T) {
	s, r := withRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	proxy := testenv.StartProxy(t, r.Addr, testenv.Faults{})
	s = s.at(proxy.Addr).quick()
	d := testenv.NewDataset(t, "g.pbm", 60_000, 16, 1)
	workers := []*testenv.Process{s.worker("--concurrency", "1"), s.worker("--concurrency", "1")}
	enqueuer, rest := s.halfway(d)
	waiting := s.start("results", "--wait", "b")
	testenv.Eventually(t, "rows are printed", func() bool { return waiting.Out.String() != "" })
	r.Kill()
	rest()
	before := proxy.Counts().Connections
	time.Sleep(45 * testenv.QuickBeat)
	if n := proxy.Counts().Connections - before; n > 4500 {
		t.Errorf("four processes dialled %d times in 45 beats", n)
	}
	r.Restart(t)
	enqueuer.Expect(0)
	d.Verify(t, stdout(waiting.Expect(0)))
	s.finish("b", d)
	for _, p := range append(workers, enqueuer, waiting) {
		says(t, p, "Redis is back")
		if log := p.Err.String(); strings.Count(log, "\n") > 15 || strings.Count(log, "Redis is unreachable") != 1 {
			t.Errorf("the log of %v is not calm:\n%s", p.Args, log)
		}
	}
}

func TestRepliesDroppedAtRandom(t *testing.T) {
	s, r := withRedis(t)
	proxy := testenv.StartProxy(t, r.Addr, testenv.Faults{})
	flaky := s.at(proxy.Addr).quick()
	d := testenv.NewDataset(t, "g.pbm", 100_000, 16, 1)
	flaky.worker()
	flaky.worker()
	enqueuer, rest := flaky.halfway(d)
	waiting := flaky.start("results", "--wait", "b")
	testenv.Eventually(t, "rows are printed", func() bool { return waiting.Out.String() != "" })
	proxy.Set(testenv.Faults{DropReplies: 0.05})
	rest()
	enqueuer.Expect(0)
	d.Verify(t, stdout(waiting.Expect(0)))
	if s.finish("b", d); proxy.Counts().Dropped == 0 {
		t.Error("no reply was dropped")
	}
}

// Going back to a snapshot loses writes for certain, which a failover only may.
func TestLostWritesAreNeverASilentHole(t *testing.T) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	enqueuer := s.start("enqueue", "--batch", "b", "--backlog", "200KB", d.Path)
	says(t, enqueuer, "no worker is alive")
	testenv.Check(t, r.Client.Save(t.Context()).Err())
	proxy := testenv.StartProxy(t, r.Addr, testenv.Faults{Hold: d.Hashes[10_000].String()})
	w := s.at(proxy.Addr).worker("--concurrency", "1")
	s.until("b", "is past the snapshot", func(got status) bool { return got.Total > 8000 })
	w.Kill()
	r.Kill()
	r.Restart(t)
	s.worker()
	contains(t, enqueuer.Expect(3).Err.String(), "lost part of the batch", "resume")
	s.fails(3, "results b", "interrupted")
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
}

// A Redis that loses writes can take a batch off the list that is swept, although the batch has not ended.
func TestABatchThatIsMissingFromItsSetsIsStillSwept(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	testenv.Check(t, r.Client.Del(t.Context(), "snakeq:v4:batches", "snakeq:v4:unfinished", "asynq:{snakeq-grids-normal}:pending").Err())
	s.worker()
	d.Verify(t, stdout(s.run(0, "results", "--wait", "b")))
	contains(t, s.run(0, "status").Out.String(), `"batch":"b"`)
}

func neverFull(t *testing.T, r *testenv.Redis) {
	t.Helper()
	if refused := r.Info(t, "errorstat_OOM"); refused != "" {
		t.Errorf("Redis was full: %s", refused)
	}
}

func Test100MBThrough40MB(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "40mb")
	var fast solver.Solver
	d := testenv.NewDatasetBy(t, "g.pbm", 80_500, 100, 1, func(g grid.Grid) int { return fast.Solve(g).Moves })
	enqueuer := s.start("enqueue", "--batch", "b", d.Path)
	says(t, enqueuer, "no worker is alive")
	s.worker()
	s.worker()
	enqueuer.Expect(0)
	s.finish("b", d)
	neverFull(t, r)
}

func TestRowsAloneWouldFillRedis(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "12mb")
	s = s.quick()
	d := testenv.NewDataset(t, "g.pbm", 300_000, 12, 1)
	s.worker()
	s.fails(3, "enqueue --batch b "+d.Path, "no room in Redis", "snakeq rm", "snakeq cache clear", "resumed")
	neverFull(t, r)
	if entries, _ := strconv.Atoi(strings.FieldsFunc(s.run(0, "cache", "stats").Out.String(), func(r rune) bool { return r < '0' || r > '9' })[0]); entries*150 > 6<<20 {
		t.Errorf("the cache grew to %d entries, past half of the limit", entries)
	}
	r.Client.ConfigSet(t.Context(), "maxmemory", "64mb")
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
}

func TestAFullRedisCanStillBeCleared(t *testing.T) {
	s, r, _ := queued(t)
	r.Client.ConfigSet(t.Context(), "maxmemory", "1")
	s.fails(3, "enqueue "+s.write("g.json", shaft), "no room in Redis")
	s.run(0, "status", "b")
	s.run(0, "cache", "clear")
	s.run(0, "rm", "b")
	drained(t, r)
}
