//go:build unix && full

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestRowsOwedToEveryBatchAreCounted(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "32mb")
	s = s.quick()
	d := testenv.NewDataset(t, "g.pbm", 60_000, 8, 1)
	var enqueuers []*testenv.Process
	for i := range 16 {
		p := s.start("enqueue", "--batch", fmt.Sprint("b", i), d.Path)
		testenv.Eventually(t, "it ends or says why it waits", func() bool { return p.Ended() || strings.Contains(p.Err.String(), "waiting") })
		enqueuers = append(enqueuers, p)
	}
	s.worker()
	accepted := 0
	for i, p := range enqueuers {
		if p.Status() != 0 {
			contains(t, p.Expect(3).Err.String(), "no room in Redis")
			continue
		}
		accepted++
		s.finish(fmt.Sprint("b", i), d)
	}
	if accepted < 6 || accepted == 16 {
		t.Errorf("%d batches were accepted, and the rows of about nine fit", accepted)
	}
	neverFull(t, r)
}

func TestFiftyEnqueuersWaitTheirTurn(t *testing.T) {
	skipIfRaced(t)
	s, r := withRedis(t, "--maxmemory", "64mb")
	d := testenv.NewDataset(t, "g.pbm", 3000, 100, 1)
	s.worker()
	var enqueuers []*testenv.Process
	for i := range 50 {
		enqueuers = append(enqueuers, s.start("enqueue", "--batch", fmt.Sprint("b", i), d.Path))
	}
	for i, p := range enqueuers {
		p.Expect(0)
		s.finish(fmt.Sprint("b", i), d)
	}
	neverFull(t, r)
}

func TestWhatHoldsABatchUpIsSaid(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	_, url := s.serve("dashboard")
	waiting := s.start("results", "--wait", "b")
	heldUpBy := func(reason string) {
		t.Helper()
		s.until("b", "waits for "+reason, func(got status) bool { return got.State == "running" && got.Waiting == reason })
		says(t, waiting, reason)
		contains(t, get(t, url+"/"), reason)
		contains(t, get(t, url+"/batches/b"), reason)
		contains(t, get(t, url+"/metrics"), `snakeq_batches_waiting{reason="`+reason+`"} 1`)
	}
	heldUpBy("no worker")
	testenv.Check(t, inspector(r).PauseQueue("snakeq-grids-normal"))
	w := s.worker()
	heldUpBy("queue paused")

	r.Client.SetRange(t.Context(), "theirs", 32<<20, "x")
	r.Client.ConfigSet(t.Context(), "maxmemory", "16mb")
	heldUpBy("Redis full")
	testenv.Check(t, inspector(r).UnpauseQueue("snakeq-grids-normal"))
	says(t, w, "Redis is full")
	s.fails(3, "health", "Redis is full")

	r.Client.Del(t.Context(), "theirs")
	d.Verify(t, stdout(waiting.Expect(0)))
	if got := s.status("b"); got.Waiting != "" {
		t.Errorf("status is %+v", got)
	}
}

func TestATornLedgerFailsAndAResumeMendsIt(t *testing.T) {
	s, r, d := queued(t)
	only := func(pattern string) string { return r.Client.Keys(t.Context(), pattern).Val()[0] }
	// This is the first half of a commit.
	r.Client.HDel(t.Context(), only("*{b}*:open"), "3")
	r.Client.Del(t.Context(), only("*{b}*:input:3"))
	s.worker()
	s.fails(3, "results --wait b", "disagrees with itself", "snakeq enqueue --batch b")
	if got := s.status("b"); got.State != "failed" {
		t.Errorf("status is %+v", got)
	}
	s.fails(3, "retry b", "input of task 3", "resume")
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
}

func TestABatchOfAnUnknownVersionCostsNoOtherBatch(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	s.run(0, "enqueue", "--batch", "later", "--priority", "low", s.write("g.json", shaft))
	r.Client.HSet(t.Context(), "snakeq:v1:batch:{later}", "version", 99)
	victim, _ := heldWorker(s, r)
	victim.Kill()
	says(t, s.worker(), "sending it again")
	s.finish("b", d)
	contains(t, s.run(0, "status").Out.String(), `"batch":"b","state":"done"`, `"batch":"later","state":"unreadable"`, "upgrade snakeq")
	s.fails(3, "results later", "newer format")
	_, url := s.serve("dashboard")
	contains(t, get(t, url+"/"), "unreadable", "20,000")
	s.run(0, "rm", "later")
	if left := r.Client.Keys(t.Context(), "*{later}*").Val(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	lacks(t, s.run(0, "status").Out.String(), "later")
}

func TestACacheThatHasStoppedGrowingSaysSo(t *testing.T) {
	s, _ := withRedis(t, "--maxmemory", "20mb")
	d := testenv.NewDataset(t, "g.pbm", 80_000, 12, 1)
	p := s.run(0, "run", d.Path)
	d.Verify(t, stdout(p))
	if n := strings.Count(p.Err.String(), "the cache has stopped growing"); n != 2 {
		t.Errorf("it is said %d times, want a warning and a line of the summary", n)
	}
	contains(t, s.run(0, "cache", "stats").Out.String(), `"cache_full":`, "stopped growing")
}

func TestAFileThatVanishesInterruptsTheBatch(t *testing.T) {
	s, _ := withRedis(t)
	first := testenv.NewDataset(t, "g.pbm", 200_000, 8, 1)
	enqueuer := s.start("enqueue", "--batch", "b", "--backlog", "1KB", first.Path, s.write("last.json", shaft))
	says(t, enqueuer, "no worker is alive")
	testenv.Check(t, os.Remove(s.dir+"/last.json"))
	s.worker()
	contains(t, enqueuer.Expect(3).Err.String(), "cannot read the input: last.json", "snakeq enqueue --batch b")
	if got := s.status("b"); got.State != "interrupted" || got.Invalid != 0 {
		t.Errorf("status is %+v", got)
	}
	s.run(0, "enqueue", "--batch", "b", first.Path, s.write("last.json", shaft))
	if got := rows(t, s.run(0, "results", "--wait", "b")); len(got) != 200_001 || *got[200_000].Moves != 7 {
		t.Errorf("%d rows", len(got))
	}
}

func TestASecondReaderDrainsABatchThatIsStillBeingSent(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "12mb")
	d := testenv.NewDataset(t, "g.pbm", 300_000, 6, 1) // their rows would fill Redis
	enqueuer := s.start("enqueue", "--batch", "b", "--no-cache", d.Path)
	says(t, enqueuer, "no worker")
	first := s.start("results", "--wait", "--drain", "b")
	w := s.at(testenv.StartProxy(t, r.Addr, testenv.Faults{Delay: 20 * time.Millisecond}).Addr).worker("--concurrency", "1")
	testenv.Eventually(t, "rows are drained", func() bool { return strings.Count(first.Out.String(), "\n") > 4000 })
	first.Signal(os.Interrupt)
	first.Expect(130)
	second := s.start("results", "--wait", "--drain", "b")
	s.worker()
	enqueuer.Expect(0)
	contains(t, second.Expect(3).Err.String(), "an earlier reader has drained some")
	w.Kill()

	// Rows that the first has printed but not freed come again.
	rest := rows(t, second)
	if printed := strings.Count(first.Out.String(), "\n"); rest[0].Index > printed || rest[0].Index+len(rest) != 300_000 {
		t.Errorf("the first has printed %d rows, and the second %d from %d", printed, len(rest), rest[0].Index)
	}
}

func TestRowsInAGapOutliveAReaderThatDrainsPastIt(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	testenv.Check(t, inspector(r).ArchiveTask("snakeq-grids-normal", pending(t, r)[3].ID))
	s.worker()
	s.until("b", "has all but one task", func(got status) bool { return got.State == "failed" && got.Done == 18_000 })
	got := rows(t, s.run(3, "results", "--drain", "b"))
	s.run(0, "retry", "b")
	got = append(got, rows(t, s.run(3, "results", "--wait", "--drain", "b"))...)
	slices.SortFunc(got, func(a, b testenv.Row) int { return a.Index - b.Index })
	for i := range 20_000 {
		if len(got) != 20_000 || got[i].Index != i || !d.IsRight(got[i]) {
			t.Fatalf("of %d rows, number %d is missing or wrong", len(got), i)
		}
	}
}
