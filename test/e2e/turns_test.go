//go:build unix && full

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

const slowFiles = 12

// A turnstile serves a shell's folder, and holds up whoever reads one of its slow files until that file is let through.
type turnstile struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	asked  []int
	passes [slowFiles]chan struct{}
}

// withTurnstile returns a shell whose data root is a turnstile. Each slow file is large enough for a task of its own.
func withTurnstile(t *testing.T, redisArgs ...string) (shell, *turnstile) {
	s, _ := withRedis(t, redisArgs...)
	s.put("small.jsonl", shaft)
	ts := &turnstile{t: t}
	for i := range slowFiles {
		s.put(fmt.Sprintf("slow/%d.json", i), shaft+strings.Repeat(" ", 3<<19))
		ts.passes[i] = make(chan struct{})
	}
	files := http.FileServer(http.Dir(s.dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var i int
		if _, err := fmt.Sscanf(r.URL.Path, "/slow/%d.json", &i); err == nil && r.Header.Get("Range") != "bytes=0-0" {
			ts.mu.Lock()
			ts.asked = append(ts.asked, i)
			ts.mu.Unlock()
			select {
			case <-ts.passes[i]:
			case <-r.Context().Done():
			}
		}
		w.Header().Set("ETag", `"1"`)
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ts.url = server.URL
	return s.with("SNAKEQ_DATA_ROOT="+ts.url, "SNAKEQ_OUTPUT_ROOT=."), ts
}

func (ts *turnstile) slow() (urls string) {
	for i := range slowFiles {
		urls += fmt.Sprintf(" %s/slow/%d.json", ts.url, i)
	}
	return urls
}

func (ts *turnstile) pass(from, to int) {
	for i := from; i < to; i++ {
		close(ts.passes[i])
	}
}

// hasBegun waits until so many files have been begun. They must be the first ones, and no others.
func (ts *turnstile) hasBegun(n int) {
	ts.t.Helper()
	var begun []int
	testenv.Eventually(ts.t, fmt.Sprint(n, " files are begun"), func() bool {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		begun = slices.Compact(slices.Sorted(slices.Values(ts.asked)))
		return len(begun) >= n
	})
	if len(begun) != n || begun[n-1] != n-1 {
		ts.t.Fatalf("the files %v are begun, want the first %d", begun, n)
	}
}

// submit starts a batch of a kind: value, shared or written.
func (s shell) submit(kind, batch, args string) {
	s.t.Helper()
	command := map[string]string{"value": "enqueue", "shared": "enqueue --shared", "written": "label --shared --detach --output-dir " + batch}[kind]
	s.fails(0, command+" --batch "+batch+" "+args)
}

func TestBatchesOfOnePriorityTakeTurns(t *testing.T) {
	t.Parallel()
	for _, kinds := range [][2]string{{"shared", "shared"}, {"written", "written"}, {"shared", "written"}, {"written", "value"}} {
		t.Run(kinds[1]+" beside "+kinds[0], func(t *testing.T) {
			s, ts := withTurnstile(t)
			s.worker("--concurrency", "2")
			s.submit(kinds[0], "long", ts.slow())
			ts.hasBegun(2)
			s.submit(kinds[1], "small", ts.url+"/small.jsonl")
			if got := s.status("small"); got.State != "running" || got.Done > 0 {
				t.Errorf("with every slot taken, the status is %+v", got)
			}
			// One task ends. Had the long batch's next one got its slot, the small batch would never start.
			ts.pass(0, 1)
			s.run(0, "wait", "small")
			ts.hasBegun(3)
			ts.pass(1, slowFiles)
			contains(t, s.run(0, "wait", "long").Out.String(), fmt.Sprintf(`"done":%d,`, slowFiles), `"finished":"`)
		})
	}
}

func TestAHigherPriorityStartsWhileEverySlotIsStuck(t *testing.T) {
	t.Parallel()
	for _, long := range []string{"shared", "written"} {
		t.Run(long, func(t *testing.T) {
			s, ts := withTurnstile(t)
			s.worker("--concurrency", "2")
			s.submit(long, "long", "--priority low"+ts.slow())
			ts.hasBegun(2)
			for _, priority := range []string{"normal", "high"} {
				for _, kind := range []string{"value", "shared", "written"} {
					s.submit(kind, priority+kind, "--priority "+priority+" "+ts.url+"/small.jsonl")
					s.run(0, "wait", priority+kind)
				}
			}
			ts.hasBegun(2)
		})
	}
}

func TestABatchSaysWhichOneItWaitsBehind(t *testing.T) {
	s, ts := withTurnstile(t)
	s.worker("--concurrency", "2")
	s.submit("shared", "urgent", "--priority high"+ts.slow())
	ts.hasBegun(2)
	s.submit("shared", "b", ts.url+"/small.jsonl")
	waiting := s.start("results", "--wait", "b")
	says(t, waiting, "waiting behind the batch urgent")
	_, url := s.serve("dashboard")
	newAPIClient(t, url).do("GET /batches/b", 200, `"behind":"urgent"`)
	contains(t, get(t, url+"/batches/b"), "Waiting behind", `href="/batches/urgent"`)
	contains(t, s.run(0, "status", "--format", "table").Out.String(), "behind urgent", "high priority", "0% of 18.0 MB")
	lacks(t, s.run(0, "status", "urgent").Out.String(), "behind")

	s.fails(0, "enqueue --shared --batch b --priority high "+ts.url+"/small.jsonl", "keeps its priority normal")
	lacks(t, s.fails(0, "enqueue --shared --batch urgent"+ts.slow()).Err.String(), "priority")
	ts.pass(0, slowFiles)
	waiting.Expect(0)
	lacks(t, s.run(0, "status", "b").Out.String(), "behind")
}

func TestNewWorkersHoldNoMoreThanTheirSlots(t *testing.T) {
	s, ts := withTurnstile(t)
	s.submit("shared", "b", ts.slow())
	for workers := 1; workers <= 4; workers++ {
		s.with("GOMAXPROCS=2").worker()
		ts.hasBegun(2 * workers)
	}
	testenv.Eventually(t, "each worker has two tasks", func() bool { return strings.Count(s.run(0, "workers").Out.String(), `"active":2,`) == 4 })
	ts.pass(0, 2)
	ts.hasBegun(10)
	s.until("b", "has its first rows", func(got status) bool { return got.Done == 2 })
	if printed := rows(t, s.run(3, "results", "b")); len(printed) != 2 {
		t.Errorf("results printed %+v", printed)
	}
}

func TestABatchThatWaitsForOneWholeFileSaysSo(t *testing.T) {
	s, r, d := sharing(t, 20_000)
	s = s.quick()
	s.dir = d.Gzipped(t, 1)
	s.share("000.jsonl.gz")
	_, url := s.serve("dashboard")
	heldAt(s, r, d, 0)
	testenv.Eventually(t, "the status names the file", func() bool {
		return strings.Contains(s.run(0, "status", "--format", "table").Out.String(), "held up by one file that cannot be cut: 000.jsonl.gz")
	})
	contains(t, get(t, url+"/")+get(t, url+"/batches/b"), "held up by one file", "One worker reads all of 000.jsonl.gz")
}

func TestABatchThatIsStillBeingSentShowsNoShare(t *testing.T) {
	s, _, d := sharing(t, 20_000)
	s.worker()
	s.halfway(d)
	_, url := s.serve("dashboard")
	contains(t, get(t, url+"/"), `<progress class="submitting"></progress>`, "sent so far", "1 submitting")
}

func TestAllMissingFilesAreNamed(t *testing.T) {
	s, _ := withFleet(t)
	for i := range 30 {
		s.put(fmt.Sprintf("data/%02d.json", i), shaft+strings.Repeat(" ", 600))
	}
	s.submit("shared", "b", "--split 1KB data")
	s.worker("--concurrency", "1", "--data-root", t.TempDir())
	s.fails(3, "wait b", "data/00.json")
	_, url := s.serve("dashboard")
	page := get(t, url+"/batches/b")
	contains(t, page, "Failed tasks", "the first 20 of 30", ">data/19.json</td>")
	// Workers cannot help a batch that has failed.
	contains(t, get(t, url+"/metrics"), "snakeq_tasks_unfinished 0\n", "snakeq_backlog_grids 0\n", "snakeq_unread_bytes 0\n", `snakeq_batches{state="failed"} 1`)
}

func TestABatchThatWaitsForRoomHoldsNoSlot(t *testing.T) {
	s, ts := withTurnstile(t, "--maxmemory", "12mb")
	s = s.quick()
	s.put("many.jsonl", strings.Repeat("[[0,0],[0,0]]\n", 400_000))
	s.worker("--concurrency", "4")
	s.submit("shared", "unread", "--priority low --no-cache --split 700KB "+ts.url+"/many.jsonl")
	s.until("unread", "waits for room", func(got status) bool { return got.Waiting == "Redis full" })
	s.submit("written", "b", ts.slow())
	ts.hasBegun(4)
}
