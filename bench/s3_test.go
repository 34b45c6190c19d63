package bench

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/testenv"
)

// BenchmarkS3 times a shared batch of 2 GB with an empty cache: from disk, from an S3 server
// on the same cores, and from that server with 30 ms added to each request.
func BenchmarkS3(b *testing.B) {
	for _, c := range []struct{ side, grids int }{{16, 3_700_000}, {100, 100_000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d, s3 := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1), testenv.StartS3(b)
			s3.Upload(b, "grids.jsonl", d.Path)
			testenv.Check(b, exec.Command("sync").Run()) // so that nothing is written out during a measurement
			far := testenv.StartDelay(b, s3.Addr, 30*time.Millisecond)
			medians(b, 3, func(record func(string, float64)) {
				seconds := func(name, root, endpoint string) float64 {
					environment = s3.Env(endpoint)
					defer func() { environment = nil }()
					r := testenv.StartRedis(b)
					defer r.Kill()
					worker, serverBefore := startWorker(b, r.Addr, "--data-root", root), s3.CPU()
					enqueuer := run(b, "enqueue", "--redis", r.Addr, "--batch", "b", "--shared", "--data-root", root, root+"/grids.jsonl")
					reader := run(b, "results", "--redis", r.Addr, "--wait", "b")
					took := time.Since(enqueuer.start).Seconds()
					worker.stop()
					reader.verify(b, d)
					record(name+"-s", took)
					record(name+"-worker-cpu-s", worker.cpu().Seconds())
					record(name+"-server-cpu-s", (s3.CPU() - serverBefore).Seconds())
					record(name+"-MB", max(worker.megabytes(), enqueuer.megabytes(), reader.megabytes()))
					return took
				}
				disk := seconds("disk", filepath.Dir(d.Path), s3.Addr)
				record("x-near", seconds("near", "s3://"+testenv.Bucket, s3.Addr)/disk)
				record("x-far", seconds("far", "s3://"+testenv.Bucket, far)/disk)
			})
		})
	}
}
