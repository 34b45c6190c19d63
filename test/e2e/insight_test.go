//go:build unix && full

package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// metric returns the value of one without labels.
func metric(t *testing.T, url, name string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(get(t, url+"/metrics"), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return testenv.Must(strconv.ParseFloat(value, 64))
}

func TestASlowSourceIsNamedEverywhere(t *testing.T) {
	s, _, _ := sharing(t, 400_000)
	root := "http://" + testenv.StartNginx(t, s.dir, "limit_rate 100k;")
	s = s.quick().with("SNAKEQ_DATA_ROOT=" + root)
	_, url := s.serve("dashboard")
	s.share("--split", "10MB", "--priority", "low", root+"/g.jsonl")
	if tasks, grids := metric(t, url, "snakeq_tasks_unfinished"), metric(t, url, "snakeq_backlog_grids"); tasks != 6 || grids == 0 {
		t.Errorf("%v tasks and %v grids wait", tasks, grids)
	}

	worker, own := s.serve("worker", "--concurrency", "2", "--metrics", "127.0.0.1:0")
	says(t, worker, "reading sets the pace of a task")
	says(t, s.start("wait", "b"), "reading sets the pace")
	shows := func(read func() string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			testenv.Eventually(t, "it shows "+part, func() bool { return strings.Contains(read(), part) })
		}
	}
	command := func(args string) func() string { return func() string { return s.fails(0, args).Out.String() } }
	shows(command("workers"), `"tasks":[{"batch":"b","chunk":0,"attempt":1,`, `"phase":"reading"`, `"files":"g.jsonl, bytes 0 to 9733334"`)
	shows(command("workers --format table"), "2 of 2", "reading", "% of 9.3 MB", "g.jsonl, bytes 9733334 to")
	shows(command("status"), `"seconds_left":`)
	shows(command("status --format table"), "% of 55.7 MB", " left", "reading sets the pace; low priority")
	shows(func() string { return get(t, url+"/batches/b") }, "Reading sets the pace", "Tasks in hand", "g.jsonl, bytes 0 to", "Priority: <b>low</b>", "Tasks left: 6")
	shows(func() string { return get(t, url+"/") }, "reading sets the pace", "2 of 2")
	newAPIClient(t, url).do("GET /workers", http.StatusOK, `"bytes_read":`)

	// A page takes seconds to read, and milliseconds to solve.
	testenv.Eventually(t, "a page is committed", func() bool { return metric(t, own, "snakeq_worker_chunk_seconds_count") > 0 })
	if seconds := metric(t, own, "snakeq_worker_chunk_seconds_sum"); seconds < 1 {
		t.Errorf("the histogram has %v s", seconds)
	}
}

func TestASlowRedisIsNamed(t *testing.T) {
	s, r, _ := sharing(t, 400_000)
	s = s.quick()
	s.share("g.jsonl")
	s.at(testenv.StartProxy(t, r.Addr, testenv.Faults{Delay: testenv.QuickBeat / 2}).Addr).worker("--concurrency", "1")
	_, url := s.serve("dashboard")
	testenv.Eventually(t, "the page says so", func() bool { return strings.Contains(get(t, url+"/batches/b"), "Redis sets the pace") })
}

func TestTheListIsOrderedAndFiltered(t *testing.T) {
	s, _ := withRedis(t)
	file := s.write("g.json", shaft)
	for _, batch := range []string{"team-a.old", "team-a.stopped", "team-b.stopped", "team-b.new"} {
		s.run(0, "enqueue", "--batch", batch, file)
	}
	s.run(0, "cancel", "team-a.stopped")
	s.run(0, "cancel", "team-b.stopped")
	_, url := s.serve("dashboard")
	for query, want := range map[string]string{
		"":                          "b.new a.old b.stopped a.stopped",
		"state=unfinished":          "b.new a.old",
		"unfinished":                "b.new a.old",
		"state=cancelled":           "b.stopped a.stopped",
		"name=TEAM-A":               "a.old a.stopped",
		"state=cancelled&name=m-a.": "a.stopped",
		"name=%22><b>":              "",
	} {
		page := get(t, url+"/?"+query)
		var listed []string
		for _, link := range strings.Split(page, `<a href="/batches/team-`)[1:] {
			listed = append(listed, link[:strings.IndexByte(link, '"')])
		}
		if got := strings.Join(listed, " "); got != want {
			t.Errorf("?%s lists %s, want %s", query, got, want)
		}
		lacks(t, page, `"><b>"`)
	}
	contains(t, get(t, url+"/help/api"), url+"/api/v1", "<code>/solve</code>", "Solve the grids in the body")
	contains(t, get(t, url+"/help/metrics"), "snakeq_tasks_unfinished", "state: cancelled")
}

func TestTheAlertRules(t *testing.T) {
	testenv.Start(t, testenv.Command(testenv.Need(t, "promtool"), "test", "rules", "testdata/alerts_test.yml")).Expect(0)
	s, _ := withRedis(t, "--maxmemory", "64mb")
	_, url := s.serve("dashboard")
	metrics := get(t, url+"/metrics")
	for _, name := range regexp.MustCompile(`snakeq_\w+`).FindAllString(string(testenv.Must(os.ReadFile("../../deploy/alerts.yml"))), -1) {
		contains(t, metrics, "# TYPE "+name+" gauge")
	}
	if used, limit := metric(t, url, "snakeq_redis_used_bytes"), metric(t, url, "snakeq_redis_limit_bytes"); used == 0 || limit != 64<<20 {
		t.Errorf("Redis uses %v of %v bytes", used, limit)
	}
}
