//go:build full

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/test/testenv"
)

func startDashboard(b *testing.B, redis string) (*process, string) {
	addr := testenv.FreeAddr(b)
	p := start(b, "dashboard", "--redis", redis, "--listen", addr)
	testenv.Eventually(b, "it serves", func() bool { return strings.Contains(p.Err.String(), "serving") })
	return p, "http://" + addr
}

func fetch(b *testing.B, method, url string, body io.Reader) []byte {
	resp, err := http.DefaultClient.Do(testenv.Must(http.NewRequestWithContext(b.Context(), method, url, body)))
	testenv.Check(b, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= 300 {
		b.Fatalf("%s: %s, %v\n%.300s", url, resp.Status, err, data)
	}
	return data
}

// BenchmarkDashboard times pages with 10,000 batches: while all of them wait for a worker, and once they are done.
func BenchmarkDashboard(b *testing.B) {
	const batches = 10_000
	r := testenv.StartRedis(b)
	client := testenv.Must(enqueue.Connect(b.Context(), enqueue.Options{Redis: enqueue.Redis{URL: r.Addr}}))
	defer client.Close()
	var senders errgroup.Group
	senders.SetLimit(4)
	for i := range batches {
		senders.Go(func() error {
			batch, err := client.Open(b.Context(), enqueue.BatchOptions{ID: fmt.Sprint("b", i)})
			if err != nil {
				return err
			}
			return batch.SubmitGrids(b.Context(), testenv.Must(grid.FromCells([][]int{{0, 0}, {0, 0}})))
		})
	}
	testenv.Check(b, senders.Wait())
	r.Client.ConfigSet(b.Context(), "maxmemory", "1gb") // only now, since with a limit each submission reads all unfinished batches
	server, url := startDashboard(b, r.Addr)

	measure := func(state string) {
		for name, page := range map[string][2]string{
			"overview": {"/?page=100", "Page 100 of 200"}, "batch": {"/batches/b5000", state}, "list": {"/api/v1/batches?offset=5000", `"total":10000`},
			"metrics": {"/metrics", fmt.Sprintf("snakeq_batches{state=%q} %d", state, batches)},
		} {
			var times []float64
			for range 60 {
				time.Sleep(100 * time.Millisecond)
				begin := time.Now()
				text := fetch(b, http.MethodGet, url+page[0], nil)
				times = append(times, time.Since(begin).Seconds()*1000)
				if !bytes.Contains(text, []byte(page[1])) {
					b.Fatalf("%s lacks %s", page[0], page[1])
				}
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], state+"-"+name+"-ms")
			b.ReportMetric(times[len(times)-1], state+"-"+name+"-worst-ms")
		}
	}
	measure("running")
	startWorker(b, r.Addr)
	testenv.Eventually(b, "all are done", func() bool {
		return bytes.Contains(fetch(b, http.MethodGet, url+"/metrics", nil), fmt.Appendf(nil, `snakeq_batches{state="done"} %d`, batches))
	})
	measure("done")
	b.ReportMetric(server.megabytes(), "server-MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkUpload does a job of 1 GB through the HTTP API, and with enqueue and results.
func BenchmarkUpload(b *testing.B) {
	const times = 10
	d := testenv.NewDataset(b, "grids.jsonl", 5400, 100, 1)
	path := d.Repeated(b, times)
	r := testenv.StartRedis(b)
	startWorker(b, r.Addr)
	server, url := startDashboard(b, r.Addr)
	medians(b, 5, func(record func(string, float64)) {
		file := testenv.Must(os.Open(path))
		begin := time.Now()
		fetch(b, http.MethodPost, url+"/api/v1/batches?batch=api&no-cache=true", file)
		rows := fetch(b, http.MethodGet, url+"/api/v1/batches/api/rows?wait=true", nil)
		took := time.Since(begin)
		d.VerifyRepeated(b, bytes.NewReader(rows), times)

		sent := run(b, "enqueue", "--redis", r.Addr, "--batch", "cli", "--no-cache", path)
		printed := run(b, "results", "--redis", r.Addr, "--wait", "cli").verifyRepeated(b, d, times)
		run(b, "rm", "--redis", r.Addr, "api", "cli")
		record("api-s", took.Seconds())
		record("x-commands", took.Seconds()/(sent.took+printed.took).Seconds())
	})
	b.ReportMetric(server.megabytes(), "server-MB")
}
