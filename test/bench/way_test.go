//go:build full

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkWithoutFlags compares "enqueue" as it is with "enqueue --shared=false", on the hosts
// of BenchmarkWorkers and with the cache on. Each is timed up to the last row of "results --wait".
func BenchmarkWithoutFlags(b *testing.B) {
	h := newHosts(b)
	d := testenv.NewDataset(b, "grids.jsonl", 64_000, 100, 1)
	table := filepath.Join(b.TempDir(), "grids.parquet")
	writeLists(b, d.Path, table)
	for _, input := range []struct{ name, path string }{{"gzip", d.Gzipped(b, 64)}, {"plain", d.Path}, {"parquet", table}} {
		dir := filepath.Dir(input.path)
		for _, fleet := range []struct {
			name  string
			start func(*testing.B) *fleet
		}{
			{"eight", func(b *testing.B) *fleet { return h.startFleet(b, 8, dir) }},
			{"one", func(b *testing.B) *fleet { return h.startFleet(b, 1, dir) }},
			{"busy", func(b *testing.B) *fleet { return h.startFleet(b, 8, dir).keepBusy(input.path) }},
			{"blind", func(b *testing.B) *fleet { return h.startFleetAt(b, 8, dir, "/out") }},
		} {
			b.Run(input.name+"/"+fleet.name, func(b *testing.B) {
				settle(b, input.path)
				ways := []string{"--shared=false", ""}
				medians(b, 5, func(record func(string, float64)) {
					slices.Reverse(ways) // so that neither always comes first
					seconds := map[string]float64{}
					for _, flags := range ways {
						seconds[flags] = fleet.start(b).timeBatch(input.path, flags, d, 1)
					}
					byValue, chosen := seconds["--shared=false"], seconds[""]
					record("value-grids/s", float64(len(d.Moves))/byValue)
					record("grids/s", float64(len(d.Moves))/chosen)
					record("x-value", byValue/chosen)
				})
			})
		}
	}
}

// keepBusy gives every slot to a batch of high priority, which reads an input more often than there is time for.
func (f *fleet) keepBusy(path string) *fleet {
	dir := filepath.Join(f.dir, "busy")
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if os.Mkdir(dir, 0o755) == nil { // it is there after the first round
		for i := range 200 * len(files) {
			file := files[i%len(files)]
			testenv.Check(f.b, os.Link(file, filepath.Join(dir, fmt.Sprint(i, "-", filepath.Base(file)))))
		}
	}
	run(f.b, "enqueue", "--redis", f.redis, "--shared", "--no-cache", "--priority", "high", "--data-root", f.dir, dir)
	time.Sleep(2 * time.Second) // until every worker has told of its tasks
	return f
}
