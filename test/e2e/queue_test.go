//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestBatchOnTwoWorkersThenFromTheCache(t *testing.T) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.jsonl", 100_000, 16, 1)
	batch, _ := strings.CutSuffix(s.run(0, "enqueue", d.Path).Out.String(), "\n")
	if got := s.status(batch); got.State != "running" || got.Total != 100_000 || got.Done != 0 {
		t.Fatalf("status is %+v", got)
	}
	s.fails(3, "results "+batch, "still running", "--wait")
	waiting := s.start("results", "--wait", batch)
	says(t, waiting, "no worker is alive")

	workers := []*testenv.Process{s.worker(), s.worker("--log-format", "json", "--concurrency", "3")}
	d.Verify(t, stdout(waiting.Expect(0)))
	s.finish(batch, d)
	testenv.Eventually(t, "both are listed", func() bool { return strings.Count(s.run(0, "workers").Out.String(), `"pid"`) == 2 })
	contains(t, workers[1].Err.String(), `"msg":"worker started"`, `"concurrency":3`)

	pbm := testenv.NewDataset(t, "g.pbm", 100_000, 16, 1)
	s.run(0, "enqueue", "--batch", "again", pbm.Path)
	if cached := s.finish("again", pbm); cached != 100_000 {
		t.Errorf("%d were cached", cached)
	}
	workers[0].Signal(syscall.SIGTERM)
	workers[1].Signal(os.Interrupt)
	workers[0].Expect(0)
	workers[1].Expect(0)
	if out := s.run(0, "workers").Out.String(); out != "" {
		t.Errorf("stopped workers are listed: %s", out)
	}

	keys := r.Client.DBSize(t.Context()).Val()
	if cached := d.Verify(t, stdout(s.run(0, "get", d.Path))); cached != 100_000 {
		t.Errorf("get found %d", cached)
	}
	got := rows(t, s.run(1, "get", d.Hashes[7].String(), shaftHash, s.write("new.json", shaft)))
	if *got[0].Moves != d.Moves[7] || got[0].Rows != 16 || got[1].Outcome != "not_cached" || got[1].Moves != nil || got[2].Hash != shaftHash {
		t.Errorf("get gave %+v", got)
	}
	if n := strings.Count(s.run(0, "status").Out.String(), `"done"`); n != 4 || r.Client.DBSize(t.Context()).Val() > keys {
		t.Error("get enqueued something")
	}
	s.fails(3, "status nothing", "no such batch")
}

func TestPathsAndTheCacheEntry(t *testing.T) {
	s, r := withRedis(t)
	s.write("g.json", shaft)
	const key = "snakeq:v1:grid:" + shaftHash
	step := func(args string, status int, outcome string, cached bool, path, entry string) {
		t.Helper()
		row := rows(t, s.run(status, strings.Fields(args)...))[0]
		if got := r.Client.Get(t.Context(), key).Val(); row.Outcome != outcome || row.Cached != cached || row.Path != path || got != entry {
			t.Errorf("%s: row %+v, entry %q", args, row, got)
		}
	}
	const plain, routed = "solved 7 5 3", "solved 7 5 3 VDDDHDR"
	step("run g.json", 0, "solved", false, "", plain)
	step("get g.json --paths", 1, "not_cached", false, "", plain)
	step("run g.json --paths", 0, "solved", false, "VDDDHDR", routed)
	step("run g.json", 0, "solved", true, "", routed)
	step("get --paths "+shaftHash, 0, "solved", true, "VDDDHDR", routed)
	for _, damaged := range []string{"junk", "solved 7 3 5", "solved 2 5 3", "no_route 7 5 3"} {
		r.Client.Set(t.Context(), key, damaged, 0)
		step("run g.json", 0, "solved", false, "", plain)
	}
}

func TestInvalidRowsCount(t *testing.T) {
	s, _ := withRedis(t)
	s.worker()
	s.fails(1, "enqueue --batch b "+s.write("g.jsonl", shaft+"\n[[0,2],[0,0]]\n"+shaft), "g.jsonl #1", "sent 3 grids, 1 invalid")
	s.fails(1, "results --wait b", "2 solved, 1 invalid")
	if got := s.status("b"); got.State != "done" || got.Total != 3 || got.Done != 3 || got.Invalid != 1 {
		t.Errorf("status is %+v", got)
	}
}

func TestTaskDeliveredTwiceChangesNothing(t *testing.T) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 10_000, 16, 1)
	s.run(0, "enqueue", "--batch", "b", d.Path)
	tasks := pending(t, r)
	deliver := func() {
		for _, task := range tasks {
			_, err := asynq.NewClientFromRedisClient(r.Client).Enqueue(asynq.NewTask(task.Type, task.Payload), asynq.Queue(task.Queue))
			testenv.Check(t, err)
		}
	}
	deliver()
	s.worker()
	s.finish("b", d)
	before, counters := s.run(0, "results", "b").Out.String(), s.status("b")
	deliver() // now every grid is cached, so a second commit would show
	drained(t, r)
	if s.run(0, "results", "b").Out.String() != before || s.status("b") != counters {
		t.Error("a second delivery changed the batch")
	}
}

func drained(t *testing.T, r *testenv.Redis) {
	t.Helper()
	testenv.Eventually(t, "no task is left", func() bool { return len(r.Client.Keys(t.Context(), "asynq:{snakeq-*}:t:*").Val()) == 0 })
	if left := r.Client.Keys(t.Context(), "snakeq:*:input:*").Val(); len(left) > 0 {
		t.Errorf("grids are left behind: %v", left)
	}
}

func TestPriority(t *testing.T) {
	s, _ := withRedis(t)
	for _, priority := range []string{"low", "normal", "high"} {
		s.run(0, "enqueue", "--batch", priority, "--priority", priority, testenv.NewDataset(t, "g.pbm", 4000, 8, 1).Path)
	}
	w := s.worker("--concurrency", "1", "--log-level", "debug")
	s.run(0, "results", "--wait", "low")
	says(t, w, "batch=low task=1")
	log := w.Err.String()
	if strings.LastIndex(log, "batch=high") > strings.Index(log, "batch=normal") || strings.LastIndex(log, "batch=normal") > strings.Index(log, "batch=low") {
		t.Errorf("out of order:\n%s", log)
	}
}

func TestBacklogSetting(t *testing.T) {
	s, r := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	enqueuer := s.start("enqueue", "--batch", "b", "--backlog", "200KB", d.Path)
	says(t, enqueuer, "no worker is alive")
	if n, got := len(pending(t, r)), s.status("b"); n != 2 || got.State != "submitting" {
		t.Errorf("%d tasks of 84 KB wait, and the status is %+v", n, got)
	}
	s.worker()
	enqueuer.Expect(0)
	s.finish("b", d)
}

func TestExpiry(t *testing.T) {
	s, r := withRedis(t)
	s.write("g.json", shaft)
	ttls := func(pattern string) (all []time.Duration) {
		for _, key := range r.Client.Keys(t.Context(), pattern).Val() {
			all = append(all, r.Client.TTL(t.Context(), key).Val().Round(time.Hour))
		}
		return all
	}
	s.run(0, "enqueue", "--batch", "brief", "--batch-ttl", "1s", "g.json")
	s.run(0, "enqueue", "--batch", "usual", "g.json")
	s.run(0, "enqueue", "--batch", "kept", "--batch-ttl", "0", "g.json")
	time.Sleep(2 * time.Second)
	if s.status("brief").State != "running" {
		t.Fatal("a batch expired while it had tasks")
	}
	s.worker("--cache-ttl", "5h")
	s.run(0, "results", "--wait", "usual")
	s.until("brief", "expires", func(got status) bool { return got.State == "" })
	for pattern, want := range map[string]time.Duration{"*{usual}*": 7 * 24 * time.Hour, "*{kept}*": 0, "snakeq:v1:grid:*": 5 * time.Hour} {
		if got := slices.Compact(ttls(pattern)); !slices.Equal(got, []time.Duration{want}) {
			t.Errorf("%s expires in %v, want %v", pattern, got, want)
		}
	}
	if left := ttls("*{brief}*"); len(left) > 0 || strings.Contains(s.run(0, "status").Out.String(), "brief") {
		t.Errorf("%d keys of the expired batch are left, or it is listed", len(left))
	}
}

func TestARowMarshalsAsTheCommandsPrintIt(t *testing.T) {
	s, _ := withRedis(t)
	s.write("odd.jsonl", `{"id":"é \"x\"","expected":0,"grid":[[0,0],[0,1]]}`+"\n[[0,2],[0,0]]")
	printed := s.run(1, "run", "--paths", abs(t, "../../examples"), "odd.jsonl").Out.String() +
		s.run(1, "get", shaftHash, strings.Repeat("a", 64), strings.Repeat("b", 12)).Out.String()
	var again strings.Builder
	for _, row := range testenv.Decode[enqueue.Row](t, strings.NewReader(printed)) {
		testenv.Check(t, json.NewEncoder(&again).Encode(row))
	}
	if again.String() != printed || strings.Count(printed, "\n") != 11 {
		t.Errorf("the rows marshal to\n%swant\n%s", again.String(), printed)
	}
}
