//go:build full

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkTurns starts two equal batches together on two workers, and compares how long they take.
func BenchmarkTurns(b *testing.B) {
	d := testenv.NewDataset(b, "grids.jsonl", 24_000, 100, 1)
	files := d.Gzipped(b, 48)
	root, out := filepath.Dir(files), b.TempDir()
	r := testenv.StartRedis(b)
	flags := []string{"--redis", r.Addr, "--data-root", root}
	for range 2 {
		startWorker(b, r.Addr, "--data-root", root, "--output-root", out)
	}
	round := 0
	for _, kind := range []string{"shared", "written", "value"} {
		b.Run(kind, func(b *testing.B) {
			medians(b, 3, func(record func(string, float64)) {
				var jobs [2]*process
				for i := range jobs {
					round++
					name := fmt.Sprint("b", round)
					command := map[string][]string{
						"value": {"enqueue", "--no-cache", "--shared=false"}, "shared": {"enqueue", "--no-cache", "--shared"},
						"written": {"label", "--shared", "--detach", "--output-root", out, "--output-dir", filepath.Join(out, name)},
					}[kind]
					jobs[i] = start(b, slices.Concat(command, flags, []string{"--batch", name, files})...)
				}
				var took [2]float64
				var waiting sync.WaitGroup
				for i, job := range jobs {
					waiting.Go(func() {
						name := strings.TrimSpace(string(testenv.Must(os.ReadFile(job.wait().out.Name()))))
						run(b, "wait", "--redis", r.Addr, name)
						took[i] = time.Since(jobs[0].start).Seconds()
					})
				}
				waiting.Wait()
				if kind != "written" {
					run(b, "results", "--redis", r.Addr, fmt.Sprint("b", round)).verify(b, d)
				}
				record("last-s", max(took[0], took[1]))
				record("x-first", max(took[0], took[1])/min(took[0], took[1]))
			})
		})
	}
}

// BenchmarkUrgent times a small batch of high priority, from the start of "enqueue" to the end
// of "results --wait", while every slot of the one worker is stuck on a slow file.
func BenchmarkUrgent(b *testing.B) {
	slow, d := testenv.NewDataset(b, "slow.jsonl", 2000, 100, 1), testenv.NewDataset(b, "small.jsonl", 3, 100, 2)
	dir := filepath.Dir(d.Path)
	testenv.Check(b, os.Rename(slow.Path, filepath.Join(dir, "slow.jsonl")))
	root := "http://" + testenv.StartNginx(b, dir, "location /slow { limit_rate 10k; }")
	r := testenv.StartRedis(b)
	startWorker(b, r.Addr, "--data-root", root, "--concurrency", "2")
	enqueue := []string{"enqueue", "--redis", r.Addr, "--data-root", root, "--no-cache"}
	run(b, append(enqueue, "--shared", "--priority", "low", root+"/slow.jsonl")...)
	testenv.Eventually(b, "every slot is taken", func() bool {
		return bytes.Contains(testenv.Must(os.ReadFile(run(b, "workers", "--redis", r.Addr).out.Name())), []byte(`"active":2`))
	})
	var worst time.Duration
	medians(b, 15, func(record func(string, float64)) {
		for _, shared := range []bool{false, true} {
			time.Sleep(300 * time.Millisecond)
			sent := run(b, append(enqueue, fmt.Sprint("--shared=", shared), "--priority", "high", "--batch", "urgent", root+"/small.jsonl")...)
			printed := run(b, "results", "--redis", r.Addr, "--wait", "urgent")
			worst = max(worst, time.Since(sent.start))
			record(fmt.Sprint("shared=", shared, "-ms"), time.Since(sent.start).Seconds()*1000)
			printed.verify(b, d)
			run(b, "rm", "--redis", r.Addr, "urgent")
		}
	})
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

// BenchmarkSolveRoute has 16 clients send requests without a pause: to /healthz, and to /solve with one grid each, which is new or cached.
func BenchmarkSolveRoute(b *testing.B) {
	const clients, requests = 16, 8000
	d := testenv.NewDataset(b, "grids.jsonl", requests, 16, 1)
	grids := slices.Collect(bytes.Lines(testenv.Must(os.ReadFile(d.Path))))
	r := testenv.StartRedis(b)
	_, url := startDashboard(b, r.Addr)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	median := func(send func(i int) (*http.Response, error), want func(i int) string) float64 {
		times := make([]float64, requests)
		var running sync.WaitGroup
		for first := range clients {
			running.Go(func() {
				for i := first; i < requests; i += clients {
					begin := time.Now()
					resp, err := send(i)
					testenv.Check(b, err)
					reply := testenv.Must(io.ReadAll(resp.Body))
					resp.Body.Close()
					times[i] = time.Since(begin).Seconds() * 1000
					if resp.StatusCode != http.StatusOK || !bytes.Contains(reply, []byte(want(i))) {
						b.Errorf("%s: %s", resp.Status, reply)
						return
					}
				}
			})
		}
		running.Wait()
		slices.Sort(times)
		return times[requests/2]
	}
	medians(b, 5, func(record func(string, float64)) {
		testenv.Check(b, r.Client.FlushAll(b.Context()).Err())
		health := median(func(int) (*http.Response, error) { return client.Get(url + "/healthz") }, func(int) string { return "ok" })
		record("healthz-ms", health)
		for _, cache := range []string{"new", "cached"} {
			took := median(
				func(i int) (*http.Response, error) {
					return client.Post(url+"/api/v1/solve", "", bytes.NewReader(grids[i]))
				},
				func(i int) string { return fmt.Sprintf(`"moves":%d,"cached":%v`, d.Moves[i], cache == "cached") })
			record(cache+"-ms", took)
			record(cache+"-x-healthz", took/health)
		}
	})
}
