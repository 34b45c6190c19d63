//go:build full

package bench

import (
	"path/filepath"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkLargeInput reports the peak memory of each process, for input far larger than that.
func BenchmarkLargeInput(b *testing.B) {
	b.Run("10GB", func(b *testing.B) {
		d := testenv.NewDataset(b, "grids.jsonl", 20_000, 100, 1)
		peaks(b, d, d.Repeated(b, 25), 25)
	})
	b.Run("gzip5M", func(b *testing.B) {
		d := testenv.NewDataset(b, "grids.jsonl", 250_000, 16, 1)
		packed := *d
		packed.Path = testenv.Must(filepath.Glob(d.Gzipped(b, 1) + "/*"))[0]
		peaks(b, d, packed.Repeated(b, 20), 20)
	})
}

func peaks(b *testing.B, d *testenv.Dataset, path string, times int) {
	medians(b, 1, func(record func(string, float64)) {
		r, root := testenv.StartRedis(b), filepath.Dir(path)
		worker := startWorker(b, r.Addr, "--data-root", root)
		run(b, "enqueue", "--redis", r.Addr, "--batch", "b", "--shared", "--data-root", root, path)
		reader, alone := run(b, "results", "--redis", r.Addr, "--wait", "--drain", "b"), run(b, "run", path)
		worker.stop()
		reader.verifyRepeated(b, d, times)
		alone.verifyRepeated(b, d, times)
		record("worker-MB", worker.megabytes())
		record("reader-MB", reader.megabytes())
		record("run-MB", alone.megabytes())
	})
}
