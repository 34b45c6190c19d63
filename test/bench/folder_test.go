//go:build full

package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/test/testenv"
)

// parquetShards returns a folder of links to one Parquet file of 16x16 grids, which have columns of their own.
func parquetShards(b *testing.B, files, grids int) (string, *testenv.Dataset) {
	d := testenv.NewDataset(b, "grids.jsonl", grids, 16, 1)
	one, dir := d.Path+".parquet", filepath.Join(filepath.Dir(d.Path), "shards")
	run(b, "label", d.Path, "--fields", "source,index,grid", "-o", one)
	testenv.Check(b, os.Mkdir(dir, 0o777))
	for i := range files {
		testenv.Check(b, os.Link(one, filepath.Join(dir, fmt.Sprint(i, ".parquet"))))
	}
	return dir, d
}

// verifyShards checks every answer of one output, and that all the others equal it. It then removes them.
func verifyShards(b *testing.B, dir string, files int, d *testenv.Dataset) {
	first := filepath.Join(dir, "0.parquet")
	rows, want := testenv.ReadRows(b, first, false), testenv.Must(os.ReadFile(first))
	for i, row := range rows {
		if len(rows) != len(d.Moves) || row.Index != i || !d.IsRight(row) {
			b.Fatalf("row %d of %d is %+v", i, len(rows), row)
		}
	}
	for i := range files {
		if len(rows) == 0 || !bytes.Equal(testenv.Must(os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".parquet")))), want) {
			b.Fatalf("output %d is wrong", i)
		}
	}
	testenv.Check(b, os.RemoveAll(dir))
}

// BenchmarkFolderWorkers labels Parquet into Parquet on the hosts of BenchmarkWorkers. It times a batch from its creation to its last commit.
func BenchmarkFolderWorkers(b *testing.B) {
	const files, grids = 96, 30_000
	h := newHosts(b)
	shards, d := parquetShards(b, files, grids)
	medians(b, 3, func(record func(string, float64)) {
		var one float64
		for _, workers := range workerCounts {
			f := h.startFleet(b, workers, filepath.Dir(shards))
			f.runClient(f.snakeq + " label shards --output-dir /out/labelled --output-root /out --shared --batch b")
			client := testenv.Must(enqueue.Connect(b.Context(), enqueue.Options{Redis: enqueue.Redis{URL: f.redis}}))
			batch := testenv.Must(client.Detail(b.Context(), "b"))
			client.Close()
			f.stop()
			verifyShards(b, filepath.Join(f.out, "labelled"), files, d)
			seconds := batch.Finished.Sub(batch.Created).Seconds()
			if workers == 1 {
				one = seconds
				record("1-s", seconds)
				record("1-grids/s", files*grids/seconds)
			}
			record(fmt.Sprint("x-", workers), one/seconds)
		}
	})
}

// BenchmarkFolderRedis measures what a written batch costs Redis, beyond what its one worker does when it is idle for as long.
func BenchmarkFolderRedis(b *testing.B) {
	for _, c := range []struct{ files, grids int }{{20, 200_000}, {20, 2_000_000}, {200, 200_000}, {2000, 20_000}} {
		b.Run(fmt.Sprintf("%dx%d", c.files, c.grids), func(b *testing.B) {
			shards, d := parquetShards(b, c.files, c.grids)
			root, r := filepath.Dir(shards), testenv.StartRedis(b)
			figure := func(field string) float64 { return testenv.Must(strconv.ParseFloat(r.Info(b, field), 64)) }
			cpu := func() float64 { return figure("used_cpu_sys") + figure("used_cpu_user") }
			worker := startWorker(b, r.Addr, "--data-root", root, "--output-root", root)
			defer worker.stop()
			medians(b, 1, func(record func(string, float64)) {
				const idle = 10 * time.Second
				began := cpu()
				time.Sleep(idle)
				idleRate, began := (cpu()-began)/idle.Seconds(), cpu()
				out := filepath.Join(root, "labelled")
				label := run(b, "label", shards, "--output-dir", out, "--shared", "--redis", r.Addr, "--data-root", root, "--output-root", root, "--batch", "b")
				spent := cpu() - began
				var kept int64
				for _, key := range r.Client.Keys(b.Context(), "snakeq:v1:batch:*").Val() {
					kept += r.Client.MemoryUsage(b.Context(), key, 0).Val()
				}
				record("s", label.took.Seconds())
				record("redis-ms", 1000*spent)
				record("redis-beyond-idle-ms", 1000*(spent-idleRate*label.took.Seconds()))
				record("redis-peak-MB", figure("used_memory_peak")/(1<<20))
				record("batch-KB", float64(kept)/1024)
				record("worker-MB", worker.megabytes())
				verifyShards(b, out, c.files, d)
			})
		})
	}
}

// BenchmarkFolderAgain times a run that finds 5,000 files done.
func BenchmarkFolderAgain(b *testing.B) {
	const files = 5000
	shards, d := parquetShards(b, files, 100)
	root, r := filepath.Dir(shards), testenv.StartRedis(b)
	out := filepath.Join(root, "labelled")
	first := run(b, "label", shards, "--output-dir", out)
	again := func(flags ...string) float64 {
		p := run(b, append([]string{"label", shards, "--output-dir", out}, flags...)...)
		if !strings.Contains(p.Err.String(), "0 written, 5,000 done before") {
			b.Fatal(p.Err.String())
		}
		return p.took.Seconds()
	}
	medians(b, 5, func(record func(string, float64)) {
		record("first-s", first.took.Seconds())
		record("s", again())
		record("shared-s", again("--shared", "--redis", r.Addr, "--data-root", root, "--output-root", root))
	})
	verifyShards(b, out, files, d)
}

// BenchmarkFolderLargeFile reports the peak memory of a worker that labels one file of 10 GB.
func BenchmarkFolderLargeFile(b *testing.B) {
	peak := func(b *testing.B, path string, d *testenv.Dataset, times int) {
		root, r := filepath.Dir(path), testenv.StartRedis(b)
		out := filepath.Join(root, "labelled")
		medians(b, 1, func(record func(string, float64)) {
			worker := startWorker(b, r.Addr, "--data-root", root, "--output-root", root)
			label := run(b, "label", path, "--output-dir", out, "--shared", "--redis", r.Addr, "--data-root", root, "--output-root", root)
			worker.stop()
			run(b, "run", out).verifyRepeated(b, d, times)
			run(b, "check", out, "--stats")
			record("GB", float64(testenv.Must(os.Stat(path)).Size())/1e9)
			record("s", label.took.Seconds())
			record("worker-MB", worker.megabytes())
		})
	}
	b.Run("jsonl", func(b *testing.B) {
		d := testenv.NewDataset(b, "grids.jsonl", 20_000, 100, 1)
		peak(b, d.Repeated(b, 25), d, 25)
	})
	b.Run("parquet", func(b *testing.B) {
		const times = 100
		d := testenv.NewDataset(b, "grids.jsonl", 50_000, 16, 1)
		writeWithPictures(b, d, times)
		peak(b, d.Path+".parquet", d, times)
	})
}

// writeWithPictures repeats a dataset as Parquet, with 2 KB of noise beside each grid.
func writeWithPictures(b *testing.B, d *testenv.Dataset, times int) {
	type record struct {
		Grid    string `parquet:"grid,snappy"`
		Picture []byte `parquet:"picture"`
	}
	var records []record
	noise := rand.NewChaCha8([32]byte{})
	for line := range strings.Lines(string(testenv.Must(os.ReadFile(d.Path)))) {
		r := record{strings.TrimSpace(line), make([]byte, 2000)}
		testenv.Must(noise.Read(r.Picture))
		records = append(records, r)
	}
	file := testenv.Must(os.Create(d.Path + ".parquet"))
	defer file.Close()
	w := parquet.NewGenericWriter[record](file, parquet.MaxRowsPerRowGroup(int64(len(records))))
	for range times {
		testenv.Must(w.Write(records))
	}
	testenv.Check(b, w.Close())
}
