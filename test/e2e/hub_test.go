//go:build unix && full

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

const onHub = "hf://datasets/" + testenv.HubRepo

// commitAll makes the files under some paths of the shell's the Hub's main revision.
func (s shell) commitAll(hub *testenv.Hub, paths ...string) {
	files := map[string][]byte{".gitattributes": []byte("*.parquet filter=lfs")}
	for _, top := range paths {
		testenv.Check(s.t, fs.WalkDir(os.DirFS(s.dir), top, func(path string, e fs.DirEntry, err error) error {
			if err == nil && !e.IsDir() {
				files[path] = []byte(s.read(path))
			}
			return err
		}))
	}
	hub.Commit("main", files)
}

func TestTheHubGivesTheRowsOfADisk(t *testing.T) {
	s, _ := withSamples(t)
	hub := testenv.StartHub(t)
	s.commitAll(hub, ".")
	s = s.with(hub.Env()...)
	hub.SpendQuota(time.Second)
	s.fails(0, "run --redis= "+onHub+"/large.jsonl", "waiting for hf://datasets", "429")
	if hub.Resolves.Load() != 1 {
		t.Errorf("one file was resolved %d times", hub.Resolves.Load())
	}
	s.givesDiskRows(onHub, "large.jsonl", "samples/", "reported", "reported/lists.parquet")
	s.fails(2, "run hf://datasets/lab/typo", "hf://datasets/lab/typo", "HF_TOKEN")
}

// The manual's example.
func TestAFleetLabelsAGatedDatasetIntoABucketAndItsTokenGoesNowhere(t *testing.T) {
	s, r := withRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	s, s3 := s.quick().withS3()
	hub := testenv.StartHub(t)
	hub.Token = "hf_hunter2"
	var toS3 testenv.Buffer
	s = s.with(hub.Env()...).with(testenv.S3Env(testenv.StartBefore(t, s3.Addr, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		fmt.Fprintf(&toS3, "%s", testenv.Must(httputil.DumpRequest(r, true)))
		next.ServeHTTP(w, r)
	}))...)
	s.put("data/small.jsonl", shaft)
	s.fails(0, "gen -n 2000 --size 16 -o data/0.parquet")
	s.fails(0, "gen -n 2000 --size 16 -o data/1.jsonl")
	s.fails(0, "label data --output-dir want")
	s.commitAll(hub, "data")
	s.fails(3, "run "+onHub, "is gated", "HF_TOKEN")

	s = s.with("HF_TOKEN="+hub.Token, "SNAKEQ_DATA_ROOT=hf://datasets")
	const command = "label " + onHub + "/data --output-dir " + bucket + "/out --shared --batch b"
	label := s.start(strings.Fields(command)...)
	says(t, label, "submitted")
	// Neither the workers nor the last check may see this commit.
	s.put("data/small.jsonl", shaft+"\n"+shaft)
	s.commitAll(hub, "data")
	worker := s.worker("--output-root", bucket, "--log-level", "debug")
	contains(t, label.Expect(0).Err.String(), "4,001 grids", "3 written")
	s.equalsBucket("want", s3, "out/")

	said := []*testenv.Process{
		label, worker, s.fails(0, command, "4,002 grids", "1 written, 2 done before"), s.run(0, "status", "b"),
		s.run(0, "run", "--shared", onHub), s.fails(2, "run "+onHub+"/typo"),
	}
	for _, p := range said {
		lacks(t, p.Out.String()+p.Err.String(), "hunter2", "signature=")
	}
	stored := string(testenv.Must(os.ReadFile(testenv.Must(filepath.Glob(r.Dir + "/appendonlydir/*.incr.aof"))[0])))
	contains(t, stored+hub.Elsewhere.String(), testenv.HubRepo+"/data/0.parquet", "0.parquet?signature=")
	lacks(t, stored+toS3.String(), "signature=signed")
	lacks(t, stored+toS3.String()+hub.Elsewhere.String(), "hunter2")
}
