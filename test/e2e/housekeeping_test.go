//go:build unix && full

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/test/testenv"
)

// heldWorker starts a worker that takes tasks, and gets no further until the proxy is reset.
func heldWorker(s shell, r *testenv.Redis) (*testenv.Process, *testenv.Proxy) {
	s.t.Helper()
	proxy := testenv.StartProxy(s.t, r.Addr, testenv.Faults{Hold: "mget"})
	w := s.at(proxy.Addr).worker("--concurrency", "2")
	testenv.Eventually(s.t, "the worker holds tasks", func() bool { return proxy.Counts().Held >= 2 })
	return w, proxy
}

func TestCacheClearedMidBatchInASharedRedis(t *testing.T) {
	s, r := withRedis(t)
	r.Client.Set(t.Context(), "theirs", "1", 0)
	theirs, err := asynq.NewClientFromRedisClient(r.Client).Enqueue(asynq.NewTask("email", nil))
	testenv.Check(t, err)
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	s.worker()
	enqueuer, rest := s.halfway(d)
	s.until("b", "is under way", func(got status) bool { return got.Done > 0 })
	lacks(t, s.run(0, "cache", "stats").Out.String(), `"entries":0,`)
	lacks(t, s.run(0, "cache", "clear").Out.String(), `"removed":0}`)
	rest()
	enqueuer.Expect(0)
	s.finish("b", d)

	s.run(0, "cache", "clear")
	contains(t, s.run(0, "cache", "stats").Out.String(), `"entries":0,`)
	s.finish("b", d)
	s.run(0, "rm", "b")
	if info, err := inspector(r).GetTaskInfo(theirs.Queue, theirs.ID); err != nil || info.State != asynq.TaskStatePending || r.Client.Get(t.Context(), "theirs").Val() != "1" {
		t.Errorf("another application's data was touched: %+v, %v", info, err)
	}
}

func TestCancelMidRun(t *testing.T) {
	s, r := withRedis(t)
	enqueuer, rest := s.halfway(testenv.NewDataset(t, "g.pbm", 40_000, 16, 1))
	_, proxy := heldWorker(s, r)
	waiting := s.start("results", "--wait", "b")
	contains(t, s.run(0, "cancel", "b").Out.String(), `"state":"cancelled"`)
	contains(t, waiting.Expect(3).Err.String(), "cancelled")
	rest()
	contains(t, enqueuer.Expect(3).Err.String(), "cancelled")
	proxy.Set(testenv.Faults{})
	drained(t, r)
	if got := s.status("b"); got.State != "cancelled" || got.Done != 0 {
		t.Errorf("status is %+v", got)
	}
	s.fails(3, "enqueue --batch b "+s.write("g.json", shaft), "cancelled", "snakeq rm")
}

func TestNothingOfARemovedBatchComesBack(t *testing.T) {
	s, r := withRedis(t)
	s.run(0, "enqueue", "--batch", "b", testenv.NewDataset(t, "old.pbm", 20_000, 16, 1).Path)
	testenv.Check(t, inspector(r).ArchiveTask("snakeq-grids-normal", pending(t, r)[9].ID))
	_, proxy := heldWorker(s, r)
	waiting := s.start("results", "--wait", "b")
	s.run(0, "rm", "b")
	waiting.Expect(3)
	if left := r.Client.Keys(t.Context(), "*{b}*").Val(); len(left) > 0 || len(pending(t, r)) > 0 {
		t.Errorf("left behind: %v", left)
	}
	s.fails(3, "rm b", "no such batch")

	// The same grids have the same digests, so only the generation keeps the old rows out.
	d := testenv.NewDataset(t, "new.pbm", 20_000, 16, 1)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	proxy.Set(testenv.Faults{})
	s.finish("b", d)
	drained(t, r)
	lacks(t, s.run(0, "results", "b").Out.String(), "old.pbm")
}

func TestArchivedAndDeletedTasksFailTheBatch(t *testing.T) {
	s, r := withRedis(t)
	s = s.quick()
	d := testenv.NewDataset(t, "g.pbm", 10_000, 16, 1)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	for _, task := range pending(t, r) {
		if strings.HasSuffix(task.ID, ":1:0") {
			testenv.Check(t, inspector(r).ArchiveTask(task.Queue, task.ID))
		} else if strings.HasSuffix(task.ID, ":3:0") {
			testenv.Check(t, inspector(r).DeleteTask(task.Queue, task.ID))
		}
	}
	r.Client.Del(t.Context(), r.Client.Keys(t.Context(), "*{b}*:input:4").Val()...)
	s.worker()
	s.fails(3, "results --wait b", "failed", "snakeq retry b")
	s.until("b", "names the tasks", func(got status) bool {
		return got.State == "failed" && got.Error == "task 1: it was archived; task 3: it was deleted or lost; task 4: it was deleted or lost"
	})
	if got := rows(t, s.run(3, "results", "b")); len(got) != 4000 || got[2000].Index != 4000 {
		t.Errorf("%d rows of the other tasks", len(got))
	}
	s.fails(3, "retry b", "input of task 4", "snakeq enqueue --batch b")
	s.until("b", "has the two tasks whose grids are there", func(got status) bool { return got.Done == 8000 })
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
	drained(t, r)
}

func TestATaskThatKeepsFailing(t *testing.T) {
	s, r := withRedis(t)
	s = s.quick()
	// This worker may read a batch's keys, but not write them.
	r.Client.Do(t.Context(), "acl", "setuser", "lame", "on", "nopass", "+@all", "&*", "~asynq:*", "~snakeq:v4:{workers}*", "%R~snakeq:*")
	s.write("g.json", shaft)
	s.run(0, "enqueue", "--batch", "b", "g.json")
	lame := s.at("redis://lame:x@" + r.Addr).worker()
	testenv.Eventually(t, "the task is archived", func() bool {
		archived, _ := inspector(r).ListArchivedTasks("snakeq-grids-normal")
		return len(archived) == 1
	})
	lame.Kill()
	s.worker()
	s.fails(3, "results --wait b", "task 0: it was archived after failing", "NOPERM")
	s.run(0, "retry", "b")
	contains(t, s.run(0, "results", "--wait", "b").Out.String(), `"moves":7`)
}

func TestResume(t *testing.T) {
	s, _ := withRedis(t)
	s = s.quick()
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	enqueuer, _ := s.halfway(d)
	enqueuer.Kill()
	// Nobody is told of a kill: the batch is interrupted after thirty beats of silence.
	s.worker()
	s.fails(3, "results --wait b", "interrupted", "snakeq enqueue --batch b")
	before := s.status("b")
	for _, other := range []string{testenv.NewDataset(t, "g.pbm", 40_000, 16, 2).Path, testenv.NewDataset(t, "g.pbm", 2000, 16, 1).Path, d.Path + " --paths", d.Path + " --invert"} {
		s.fails(2, "enqueue --batch b "+other, "differs from what was submitted")
	}
	if after := s.status("b"); after != before || after.State != "interrupted" {
		t.Errorf("a refused resume changed %+v to %+v", before, after)
	}
	s.run(0, "enqueue", "--batch", "b", testenv.NewDataset(t, "renamed.jsonl", 40_000, 16, 1).Path)
	s.finish("b", d)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.fails(2, "enqueue --batch b "+testenv.NewDataset(t, "g.pbm", 40_001, 16, 1).Path, "differs", "cut short", "snakeq rm b")
	s.finish("b", d)
}

func TestEnqueuerKilledBetweenAdmittingAndSending(t *testing.T) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 10_000, 16, 1)
	proxy := testenv.StartProxy(t, r.Addr, testenv.Faults{Hold: "asynq:"})
	enqueuer := s.at(proxy.Addr).start("enqueue", "--batch", "b", d.Path)
	testenv.Eventually(t, "it tries to send", func() bool { return proxy.Counts().Held > 0 })
	enqueuer.Kill()
	proxy.Set(testenv.Faults{Down: true})
	s.worker()
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
}

func TestCtrlCPrintsTheResumeCommand(t *testing.T) {
	s, r := withRedis(t, "--requirepass", "hunter2")
	d := testenv.NewDataset(t, "my grids.pbm", 10_000, 16, 1)
	s = s.with("SNAKEQ_REDIS_PASSWORD=hunter2")
	enqueuer := s.start("enqueue", d.Path, "--backlog", "1KB", "--redis", "redis://:hunter2@"+r.Addr)
	says(t, enqueuer, "no worker is alive")
	enqueuer.Signal(os.Interrupt)
	batch := strings.TrimSpace(enqueuer.Expect(130).Out.String())
	contains(t, enqueuer.Err.String(), "enqueue --batch "+batch+" '"+d.Path+"' --backlog 1KB --redis redis://:PASSWORD@"+r.Addr)
	if got := s.status(batch); got.State != "interrupted" {
		t.Errorf("status is %+v", got)
	}
	s.worker()
	s.run(0, "enqueue", "--batch", batch, d.Path)
	s.finish(batch, d)
}

func TestEnqueuersRace(t *testing.T) {
	s, _ := withRedis(t)
	s.worker()
	sets := []*testenv.Dataset{testenv.NewDataset(t, "g.pbm", 40_000, 16, 1), testenv.NewDataset(t, "g.pbm", 40_000, 16, 2)}
	race := func(batch string, a, b *testenv.Dataset) (int, int) {
		first := s.start("enqueue", "--batch", batch, "--backlog", "200KB", a.Path)
		second := s.start("enqueue", "--batch", batch, "--backlog", "200KB", b.Path)
		return first.Status(), second.Status()
	}
	if a, b := race("same", sets[0], sets[0]); a != 0 || b != 0 {
		t.Fatalf("exit statuses %d and %d", a, b)
	}
	s.finish("same", sets[0])
	a, b := race("other", sets[0], sets[1])
	if a+b != 2 || a*b != 0 {
		t.Fatalf("exit statuses %d and %d, want one winner", a, b)
	}
	s.finish("other", sets[a/2])
}
