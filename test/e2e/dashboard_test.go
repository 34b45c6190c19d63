//go:build unix && full

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

var servedURL = regexp.MustCompile(`url="?(http://[^/]+)`)

// serve starts a command that serves pages, and returns their address.
func (s shell) serve(args ...string) (*testenv.Process, string) {
	s.t.Helper()
	p := s.with("SNAKEQ_LISTEN=127.0.0.1:0").start(args...)
	testenv.Eventually(s.t, "it serves", func() bool { return servedURL.MatchString(p.Err.String()) })
	return p, servedURL.FindStringSubmatch(p.Err.String())[1]
}

// fetch takes headers as names and values. "Body" is the form to send.
func fetch(t *testing.T, method, url string, status int, headers ...string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	testenv.Check(t, err)
	for i := 0; i < len(headers); i += 2 {
		switch name, value := headers[i], headers[i+1]; name {
		case "Host":
			req.Host = value
		case "Body":
			req.Body = io.NopCloser(strings.NewReader(value))
			req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		default:
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultClient.Do(req)
	testenv.Check(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		t.Fatalf("%s %s: %s, %v, want %d\n%.500s", method, url, resp.Status, err, status, body)
	}
	return string(body)
}

func get(t *testing.T, url string) string {
	t.Helper()
	return fetch(t, http.MethodGet, url, http.StatusOK)
}

func TestDashboardPagesAndMetrics(t *testing.T) {
	s, r, d := queued(t)
	server, url := s.serve("dashboard")
	contains(t, get(t, url+"/"), "no worker is alive", "20,000")
	metrics := get(t, url+"/metrics")
	contains(t, metrics, "snakeq_backlog_grids 20000\n", "snakeq_tasks_unfinished 10\n", "snakeq_workers 0\n", `snakeq_batches{state="running"} 1`)
	lacks(t, metrics, "snakeq_backlog_age_seconds 0\n")

	_, own := s.serve("worker", "--metrics", "127.0.0.1:0")
	s.finish("b", d)
	d.Verify(t, strings.NewReader(get(t, url+"/batches/b/rows.jsonl")))
	if get(t, url+"/batches/b/rows.csv") != s.run(0, "results", "b", "--format", "csv").Out.String() {
		t.Error("the CSV download differs from snakeq results")
	}
	page := get(t, url+"/batches/b?page=101")
	contains(t, page, d.Hashes[5000].String(), d.Hashes[5049].String(), "Page 101 of 400")
	lacks(t, page, d.Hashes[4999].String(), d.Hashes[5050].String())
	contains(t, get(t, url+"/lookup?q="+d.Hashes[0].String()), "<dd>"+strconv.Itoa(*rows(t, s.run(0, "get", d.Hashes[0].String()))[0].Moves)+"</dd>")
	contains(t, get(t, url+"/lookup?q="+d.Hashes[0].String()[:12]), d.Hashes[0].String())
	contains(t, get(t, url+"/lookup?q="+shaftHash[:12]), "Not found", shaftHash[:12])
	contains(t, get(t, url+"/lookup?q="+shaftHash), "not_cached")
	contains(t, get(t, url+"/lookup?q=[[0,2],[0,0]]"), "neither a hash nor a grid", "cell 2")
	fetch(t, http.MethodGet, url+"/batches/nothing", http.StatusNotFound)

	solved := strconv.Itoa(strings.Count(s.run(0, "results", "b").Out.String(), `"solved"`))
	contains(t, get(t, url+"/metrics"), `snakeq_grids{outcome="solved"} `+solved, "snakeq_workers 1\n", "snakeq_backlog_grids 0\n", "snakeq_cache_hits 0\n")
	contains(t, get(t, own+"/metrics"), `snakeq_worker_grids_total{outcome="solved"} `+solved, "snakeq_worker_chunk_seconds_count 10\n")
	get(t, own+"/healthz")
	get(t, url+"/healthz")

	r.Kill()
	contains(t, fetch(t, http.MethodGet, url+"/", http.StatusServiceUnavailable), "Redis is down")
	fetch(t, http.MethodGet, url+"/healthz", http.StatusServiceUnavailable)
	contains(t, get(t, url+"/metrics"), "snakeq_redis_up 0")
	server.Signal(os.Interrupt)
	server.Expect(0)
}

func TestDashboardGuards(t *testing.T) {
	s, r, _ := queued(t)
	_, url := s.serve("dashboard", "--allow-host", "snakeq.test")
	actions := []string{"/batches/b/cancel", "/batches/b/retry", "/batches/b/delete", "/asynq/api/queues/snakeq-grids-normal:pause"}
	fetch(t, http.MethodGet, url+"/asynq/", http.StatusForbidden, "Host", "other.test")
	fetch(t, http.MethodGet, url+"/", http.StatusOK, "Host", "snakeq.test:80")
	fetch(t, http.MethodPost, url+"/lookup", http.StatusRequestEntityTooLarge, "Body", "q="+strings.Repeat("0", 2<<20+1))
	_, readOnly := s.serve("dashboard", "--read-only")
	for _, action := range actions {
		fetch(t, http.MethodPost, url+action, http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
		fetch(t, http.MethodPost, url+action, http.StatusForbidden, "Origin", "http://other.test")
		fetch(t, http.MethodPost, readOnly+action, http.StatusForbidden)
	}
	lacks(t, get(t, readOnly+"/batches/b"), "Cancel", "Delete")
	lacks(t, get(t, readOnly+"/"), "Drop")
	if queue, err := inspector(r).GetQueueInfo("snakeq-grids-normal"); err != nil || queue.Paused || s.status("b").State != "running" {
		t.Errorf("a refused action took effect: %+v, %v", queue, err)
	}

	server, locked := s.with("SNAKEQ_PASSWORD=hunter2").serve("dashboard")
	for _, path := range []string{"/", "/asynq/api/queues", "/metrics", "/batches/b/rows.csv"} {
		fetch(t, http.MethodGet, locked+path, http.StatusUnauthorized)
		fetch(t, http.MethodGet, strings.Replace(locked, "//", "//me:wrong@", 1)+path, http.StatusUnauthorized)
		get(t, strings.Replace(locked, "//", "//me:hunter2@", 1)+path)
	}
	get(t, locked+"/healthz")
	lacks(t, server.Err.String(), "hunter2")
}

func TestAsynqmonNeverLoadsGrids(t *testing.T) {
	s, r := withRedis(t)
	s.run(0, "gen", "--size", "4096", "--count", "6", "-o", "big.pbm")
	s.run(0, "enqueue", "--batch", "big", "big.pbm")
	heldWorker(s, r)
	testenv.Eventually(t, "asynq's heartbeat has the tasks", func() bool { return len(r.Client.Keys(t.Context(), "asynq:workers:*").Val()) > 0 })
	_, url := s.serve("dashboard")
	sent := func() int {
		n, _ := strconv.Atoi(r.Info(t, "total_net_output_bytes"))
		return n
	}
	id := pending(t, r)[0].ID
	before := sent()
	for _, path := range []string{"queues/snakeq-grids-normal/pending_tasks?size=0", "queues/snakeq-grids-normal/active_tasks", "queues/snakeq-grids-normal/tasks/" + id, "servers"} {
		contains(t, get(t, url+"/asynq/api/"+path), "batch big, task ", ", 1 grid, 2048.0 KB")
	}
	if n := sent() - before; n > 1<<20 {
		t.Errorf("Redis sent %d bytes", n)
	}
}

func TestRunServesTheDashboardUntilCtrlC(t *testing.T) {
	s := newShell(t)
	p, url := s.serve("run", "--dashboard", abs(t, "../../examples"))
	says(t, p, "until Ctrl-C")
	batch := regexp.MustCompile(`/batches/[\w-]+`).FindString(get(t, url+"/"))
	contains(t, get(t, url+batch), "walled-off", "corridor.json")
	contains(t, get(t, url+"/asynq/api/queues"), "snakeq-grids-normal")
	get(t, url+"/asynq/api/queues/snakeq-grids-normal/pending_tasks")
	p.Signal(os.Interrupt)
	if len(rows(t, p.Expect(0))) != 6 {
		t.Error("the rows were not printed")
	}
}

func TestListsArePaged(t *testing.T) {
	s, r := withRedis(t)
	_, url := s.serve("dashboard")
	api := newAPIClient(t, url)
	for i := range 230 {
		api.send(fmt.Sprintf("POST /batches?batch=b%03d", i), strings.NewReader(shaft), 201)
	}
	// So many unfinished batches are read in the background.
	testenv.Eventually(t, "all are listed", func() bool { return strings.Contains(get(t, url+"/metrics"), "snakeq_backlog_grids 230\n") })
	api.do("GET /batches?offset=200", 200, `[{"batch":"b200"`, `"total":230`, `"as_of"`)
	second := get(t, url+"/?page=2")
	contains(t, second, "Page 2 of 5", "as they were", "b179", "b130")
	lacks(t, second, "b180", "b129")

	w := s.worker()
	testenv.Eventually(t, "all are done", func() bool { return strings.Contains(get(t, url+"/metrics"), `snakeq_batches{state="done"} 230`) })
	w.Kill()
	api.send("POST /batches?batch=late", strings.NewReader(shaft), 201)
	contains(t, get(t, url+"/?state=unfinished"), "1 of 231 batches")
	lacks(t, get(t, url+"/"), "as they were")
	r.Client.ConfigResetStat(t.Context())
	get(t, url+"/")
	if commands, _ := strconv.Atoi(r.Info(t, "total_commands_processed")); commands > 100 {
		t.Errorf("a page took %d commands, so it has read batches that have ended", commands)
	}
}
