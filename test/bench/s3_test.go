//go:build full

package bench

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkS3 times a shared batch of 2 GB with an empty cache: from disk, from an S3 server
// on the same cores, and from that server with 30 ms added to each request.
func BenchmarkS3(b *testing.B) {
	for _, c := range []struct{ side, grids int }{{16, 3_700_000}, {100, 100_000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d, s3 := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1), testenv.StartS3(b)
			s3.Upload(b, "grids.jsonl", d.Path)
			testenv.Check(b, testenv.Command("sync").Run()) // so that nothing is written out during a measurement
			far := testenv.StartDelay(b, s3.Addr, 30*time.Millisecond)
			medians(b, 3, func(record func(string, float64)) {
				seconds := func(name, root, endpoint string) float64 {
					environment = testenv.S3Env(endpoint)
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

// BenchmarkBucket labels 2 GB of Parquet from S3 to S3, in the process and by a worker, without and with 30 ms added to each
// request. Each grid has a picture of 2 KB beside it, so that the requests count for much, and the solving for little.
func BenchmarkBucket(b *testing.B) {
	for _, c := range []struct{ files, groups, grids int }{{1, 200, 5000}, {27, 8, 4700}, {200, 4, 1250}, {2000, 1, 500}} {
		b.Run(strconv.Itoa(c.files), func(b *testing.B) {
			d, s3, r := testenv.NewDataset(b, "grids.jsonl", c.grids, 16, 1), testenv.StartS3(b), testenv.StartRedis(b)
			writeWithPictures(b, d, c.groups)
			for i := range c.files {
				s3.Upload(b, fmt.Sprint("in/", i, ".parquet"), d.Path+".parquet")
			}
			wanted := filepath.Join(filepath.Dir(d.Path), "wanted")
			run(b, "label", d.Path+".parquet", "--output-dir", wanted)
			run(b, "run", wanted).verifyRepeated(b, d, c.groups)
			want := sha256.Sum256(testenv.Must(os.ReadFile(filepath.Join(wanted, "grids.jsonl.parquet"))))
			near, far := testenv.StartDelay(b, s3.Addr, 0), testenv.StartDelay(b, s3.Addr, 30*time.Millisecond)
			medians(b, 1, func(record func(string, float64)) {
				seconds := func(name, endpoint string, isShared bool) float64 {
					testenv.Check(b, testenv.Command("sync").Run())
					took, megabytes := labelPrefix(b, testenv.S3Env(endpoint), r, isShared)
					for _, key := range s3.Keys(b, "out/") {
						if strings.HasSuffix(key, ".parquet") && sha256.Sum256(s3.Get(b, "out/"+key)) != want {
							b.Fatalf("%s is wrong", key)
						}
						s3.Delete(b, "out/"+key)
					}
					record(name+"-s", took)
					record(name+"-MB", megabytes)
					return took
				}
				record("GB", float64(int64(c.files)*testenv.Must(os.Stat(d.Path+".parquet")).Size())/1e9)
				record("x-far", seconds("far", far, false)/seconds("near", near, false))
				record("x-fleet-far", seconds("fleet-far", far, true)/seconds("fleet-near", near, true))
			})
		})
	}
}

const bucket = "s3://" + testenv.Bucket

// labelPrefix labels in/ into out/. The memory is that of the largest process.
func labelPrefix(b *testing.B, env []string, r *testenv.Redis, isShared bool) (seconds, megabytes float64) {
	environment = env
	defer func() { environment = nil }()
	args := []string{"label", bucket + "/in/", "--output-dir", bucket + "/out"}
	if !isShared {
		p := run(b, args...)
		return p.took.Seconds(), p.megabytes()
	}
	worker := startWorker(b, r.Addr, "--data-root", bucket, "--output-root", bucket)
	p := run(b, append(args, "--shared", "--redis", r.Addr, "--data-root", bucket)...)
	worker.stop()
	return p.took.Seconds(), max(p.megabytes(), worker.megabytes())
}

// BenchmarkBucketAgain times a run that finds 5,000 objects done, with 30 ms added to each request.
func BenchmarkBucketAgain(b *testing.B) {
	const files = 5000
	shards, _ := parquetShards(b, 1, 100)
	s3, r := testenv.StartS3(b), testenv.StartRedis(b)
	for i := range files {
		s3.Upload(b, fmt.Sprint("in/", i, ".parquet"), filepath.Join(shards, "0.parquet"))
	}
	var writes atomic.Int64
	far := testenv.StartDelay(b, s3.Addr, 30*time.Millisecond)
	first, _ := labelPrefix(b, testenv.S3Env(far), r, false)
	labelPrefix(b, testenv.S3Env(testenv.StartBefore(b, s3.Addr, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method != http.MethodGet {
			writes.Add(1)
		}
		next.ServeHTTP(w, req)
	})), r, false)
	if objects := len(s3.Keys(b, "out/")); objects != 2*files+1 || writes.Load() > 0 {
		b.Fatalf("there are %d objects, and a second run has made %d writes", objects, writes.Load())
	}
	medians(b, 3, func(record func(string, float64)) {
		alone, megabytes := labelPrefix(b, testenv.S3Env(far), r, false)
		shared, _ := labelPrefix(b, testenv.S3Env(far), r, true)
		record("first-s", first)
		record("s", alone)
		record("shared-s", shared)
		record("MB", megabytes)
	})
}
