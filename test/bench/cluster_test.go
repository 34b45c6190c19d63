//go:build full

package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkCluster runs a shared batch of small grids with an empty cache, on one Redis and on
// Clusters. It reports the CPU time for a grid of the busiest master, which limits a fleet.
func BenchmarkCluster(b *testing.B) {
	const grids = 2_000_000
	d := testenv.NewDataset(b, "grids.jsonl", grids, 16, 1)
	root := filepath.Dir(d.Path)
	medians(b, 3, func(record func(string, float64)) {
		var single float64
		for _, count := range []int{1, 3, 6} {
			var masters []*testenv.Redis
			if count == 1 {
				masters = append(masters, testenv.StartRedis(b))
			} else {
				masters = testenv.StartCluster(b, testenv.ClusterOptions{Masters: count}).Nodes
			}
			addr, before := masters[0].Addr, make([]float64, count)
			worker := startWorker(b, addr, "--data-root", root)
			for i, master := range masters {
				before[i] = redisCPU(b, master)
			}
			run(b, "enqueue", "--redis", addr, "--batch", "b", "--shared", "--data-root", root, d.Path)
			reader := run(b, "results", "--redis", addr, "--wait", "b")
			worker.stop()
			var busiest, all float64
			for i, master := range masters {
				micros := (redisCPU(b, master) - before[i]) * 1e6 / grids
				busiest, all = max(busiest, micros), all+micros
				master.Kill()
			}
			reader.verify(b, d)
			if count == 1 {
				single = busiest
			}
			unit := func(name string) string { return fmt.Sprint(count, "-", name) }
			record(unit("busiest-µs"), busiest)
			record(unit("of-single"), busiest/single)
			record(unit("all-µs"), all)
			record(unit("worker-µs"), worker.cpu().Seconds()*1e6/grids)
			record(unit("worker-MB"), worker.megabytes())
			record(unit("reader-µs"), reader.cpu().Seconds()*1e6/grids)
		}
	})
}
