//go:build full

package bench

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// runOnFreshRedis times "snakeq run" by value with an empty cache, and returns how many tasks it took.
func runOnFreshRedis(b *testing.B, d *testenv.Dataset, through func(addr string) string) (*process, float64) {
	r := testenv.StartRedis(b)
	defer r.Kill()
	p := run(b, "run", "--shared=false", "--redis", through(r.Addr), d.Path).verify(b, d)
	tasks, err := r.Client.Get(b.Context(), "asynq:{snakeq-grids-normal}:processed").Float64()
	testenv.Check(b, err)
	return p, tasks
}

func direct(addr string) string { return addr }

// BenchmarkPipeline times a JSON Lines file to JSON Lines results, beside the
// plain pipeline and beside merely reading the file.
func BenchmarkPipeline(b *testing.B) {
	for _, c := range []struct{ side, grids, plainGrids int }{{100, 100_000, 2000}, {16, 500_000, 15_000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1)
			medians(b, 5, func(record func(string, float64)) {
				plain := plainPipeline(b, d, c.plainGrids)
				p, tasks := runOnFreshRedis(b, d, direct)
				rate := float64(c.grids) / p.took.Seconds()
				record("grids/s", rate)
				record("tasks/s", tasks/p.took.Seconds())
				record("plain-grids/s", plain)
				record("x-plain", rate/plain)
				record("read-grids/s", float64(c.grids)/timeToRead(b, d.Path).Seconds())
			})
		})
	}
}

func timeToRead(b *testing.B, path string) time.Duration {
	start := time.Now()
	f, err := os.Open(path)
	testenv.Check(b, err)
	defer f.Close()
	for buf := make([]byte, 512<<10); err == nil; {
		_, err = f.Read(buf)
	}
	if err != io.EOF { //nolint:errorlint // Read returns it unwrapped
		b.Fatal(err)
	}
	return time.Since(start)
}

// BenchmarkSlowLink adds 10 ms to each round trip.
func BenchmarkSlowLink(b *testing.B) {
	d := testenv.NewDataset(b, "grids.jsonl", 100_000, 100, 1)
	medians(b, 3, func(record func(string, float64)) {
		near, _ := runOnFreshRedis(b, d, direct)
		far, _ := runOnFreshRedis(b, d, func(addr string) string {
			return testenv.StartProxy(b, addr, testenv.Faults{Delay: 10 * time.Millisecond}).Addr
		})
		record("near-s", near.took.Seconds())
		record("far-s", far.took.Seconds())
		record("x-time", far.took.Seconds()/near.took.Seconds())
	})
}

// BenchmarkScale compares 2,000,000 small grids with 200,000.
func BenchmarkScale(b *testing.B) {
	few, many := testenv.NewDataset(b, "few.jsonl", 200_000, 16, 1), testenv.NewDataset(b, "many.jsonl", 2_000_000, 16, 1)
	for _, store := range []string{"alone", "redis"} {
		b.Run(store, func(b *testing.B) {
			job := func(d *testenv.Dataset) *process {
				if store == "alone" {
					return run(b, "run", d.Path).verify(b, d)
				}
				p, _ := runOnFreshRedis(b, d, direct)
				return p
			}
			medians(b, 3, func(record func(string, float64)) {
				small, large := job(few), job(many)
				record("s", large.took.Seconds())
				record("MB", large.megabytes())
				record("x-time", large.took.Seconds()/small.took.Seconds())
				record("x-memory", large.megabytes()/small.megabytes())
			})
		})
	}
}

// BenchmarkFleet runs an enqueuer, Redis and a worker as three processes, and
// reports each one's CPU time for a grid, and the peak memory of snakeq's.
func BenchmarkFleet(b *testing.B) {
	for _, c := range []struct{ side, grids int }{{16, 500_000}, {100, 100_000}, {1024, 1000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1)
			perGrid := func(cpu time.Duration) float64 { return cpu.Seconds() * 1e6 / float64(c.grids) }
			medians(b, 3, func(record func(string, float64)) {
				r := testenv.StartRedis(b)
				worker := startWorker(b, r.Addr)
				enqueuer := run(b, "enqueue", "--redis", r.Addr, "--batch", "b", d.Path)
				run(b, "results", "--redis", r.Addr, "--wait", "b").verify(b, d)
				worker.stop()
				r.Kill()
				record("enqueuer-µs", perGrid(enqueuer.cpu()))
				record("worker-µs", perGrid(worker.cpu()))
				record("redis-µs", perGrid(r.ProcessState.UserTime()+r.ProcessState.SystemTime()))
				record("enqueuer-MB", enqueuer.megabytes())
				record("worker-MB", worker.megabytes())
			})
		})
	}
}

// BenchmarkRecovery times a batch from the SIGKILL of a worker that holds its task.
func BenchmarkRecovery(b *testing.B) {
	d := testenv.NewDataset(b, "grids.jsonl", 1000, 16, 1)
	medians(b, 3, func(record func(string, float64)) {
		r := testenv.StartRedis(b)
		proxy := testenv.StartProxy(b, r.Addr, testenv.Faults{Hold: "mget"})
		victim := startWorker(b, proxy.Addr)
		run(b, "enqueue", "--redis", r.Addr, "--batch", "b", d.Path)
		testenv.Eventually(b, "the task is claimed", func() bool {
			return strings.Contains(fmt.Sprint(r.Client.HVals(b.Context(), "snakeq:v4:{workers}").Val()), `"b:`)
		})
		survivor := startWorker(b, r.Addr)
		victim.Kill()
		record("s", run(b, "results", "--redis", r.Addr, "--wait", "b").verify(b, d).took.Seconds())
		survivor.stop()
	})
}
