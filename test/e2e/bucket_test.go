//go:build unix && full

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func (s shell) withS3() (shell, *testenv.S3) {
	s3 := testenv.StartS3(s.t)
	return s.with(testenv.S3Env(s3.Addr)...), s3
}

// equalsBucket checks that a prefix has the files of a folder, and no other visible ones.
func (s shell) equalsBucket(dir string, s3 *testenv.S3, prefix string) {
	s.t.Helper()
	var files []string
	testenv.Check(s.t, fs.WalkDir(os.DirFS(s.path(dir)), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !strings.HasPrefix(name, ".") {
			files = append(files, name)
		}
		return err
	}))
	keys := slices.DeleteFunc(s3.Keys(s.t, prefix), func(key string) bool { return strings.HasPrefix(key, ".snakeq/") })
	if slices.Sort(files); len(files) == 0 || !slices.Equal(files, keys) {
		s.t.Fatalf("the folder has %q, and the bucket %q", files, keys)
	}
	for _, name := range files {
		if string(s3.Get(s.t, prefix+name)) != s.read(dir+"/"+name) {
			s.t.Errorf("%s differs", name)
		}
	}
}

func hasNoUploads(t *testing.T, s3 *testenv.S3) {
	t.Helper()
	if left := s3.Unfinished(t); len(left) > 0 {
		t.Errorf("the uploads of %q are unfinished", left)
	}
}

func TestEveryCommandWritesAnObjectAsItDoesAFile(t *testing.T) {
	s, _ := withRedis(t)
	s, s3 := s.withS3()
	s.run(0, "gen", "-n", "50", "--size", "9", "--solvable", "--with-answers", "-o", "in.jsonl")
	s.run(0, "label", "in.jsonl", "-o", "labelled.jsonl")
	s.run(0, "enqueue", "--batch", "b", "--no-cache", "in.jsonl")
	s.worker()
	testenv.Check(t, os.Mkdir(s.path("out"), 0o700))
	for name, command := range map[string]string{
		"large.jsonl": "gen -n 900", "gen.parquet": "gen -n 9", "run.csv.gz": "run --no-cache in.jsonl", "label.parquet": "label in.jsonl", "check.jsonl.zst": "check --no-cache labelled.jsonl",
		"results.jsonl": "results --wait b", "none.jsonl": "run in.jsonl --only invalid", "show.png": "show in.jsonl",
	} {
		s.fails(0, command+" -o out/"+name)
		s.fails(0, command+" -o "+bucket+"/out/"+name)
	}
	s.equalsBucket("out", s3, "out/")

	s.fails(2, "run "+bucket+"/out -o "+bucket+"/out/large.jsonl", "it is an input")
	s.fails(2, "gen -o "+bucket+"/out/", "add the name of an object")
	s.fails(2, "gen -o s3://no-such-bucket/g.jsonl", "NoSuchBucket")
	s.fails(2, "gen -o hf://datasets/a/b/g.jsonl", "s3:// can be written")
	s.with("AWS_SECRET_ACCESS_KEY=wrong").fails(3, "run in.jsonl -o "+bucket+"/g.jsonl", "cannot write "+bucket+"/g.jsonl", "403")
	s.fails(3, "results unknown -o "+bucket+"/out/results.jsonl")
	endless := s.start("gen", "-n", "1000000", "-o", bucket+"/out/large.jsonl")
	testenv.Eventually(t, "it uploads", func() bool { return len(s3.Unfinished(t)) > 0 })
	endless.Signal(os.Interrupt)
	endless.Expect(130)
	s.equalsBucket("out", s3, "out/")
	hasNoUploads(t, s3)
}

func TestRowsThatAreDrainedIntoAnObjectWaitOnDisk(t *testing.T) {
	s, _ := withRedis(t)
	s, s3 := s.withS3()
	d := testenv.NewDataset(t, "g.jsonl", 20_000, 8, 1)
	s.worker()
	refusing := testenv.StartBefore(t, s3.Addr, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	s.with(testenv.S3Env(refusing)...).fails(3, "run --drain "+d.Path+" -o "+bucket+"/a/lost.jsonl", "403", "kept in lost.jsonl.partial.jsonl")
	d.Verify(t, strings.NewReader(s.read("lost.jsonl.partial.jsonl")))
	s.fails(0, "run --drain "+d.Path+" -o "+bucket+"/a/rows.jsonl")
	d.Verify(t, bytes.NewReader(s3.Get(t, "a/rows.jsonl")))
	if files, keys := testenv.Must(os.ReadDir(s.dir)), s3.Keys(t, "a/"); len(files) != 1 || len(keys) != 1 {
		t.Errorf("there are the files %v and the objects %q", files, keys)
	}
	hasNoUploads(t, s3)
}

func TestAnObjectThatItsServerWouldDecompressGivesEveryRow(t *testing.T) {
	s, s3 := newShell(t).withS3()
	d := testenv.NewDataset(t, "g.jsonl", 20_000, 8, 1)
	drawing := strings.Repeat(strings.Repeat(".", 39)+"#\n", 39) + strings.Repeat(".", 40) + "\n"
	plain := map[string][]byte{"/grids/many/g.jsonl": testenv.Must(os.ReadFile(d.Path)), "/grids/one/drawing.txt": []byte(drawing)}
	for path, data := range plain {
		var stored bytes.Buffer
		w := gzip.NewWriter(&stored)
		testenv.Must(w.Write(data))
		testenv.Check(t, w.Close())
		s3.Put(t, strings.TrimPrefix(path, "/grids/"), stored.Bytes())
	}
	behind := func(heedsAcceptEncoding bool) shell {
		return s.with(testenv.S3Env(testenv.StartBefore(t, s3.Addr, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			data := plain[r.URL.Path]
			if data != nil && (!heedsAcceptEncoding || r.Header.Get("Accept-Encoding") != "gzip") {
				_ = http.NewResponseController(w).Flush() // so that it has no length
				_, _ = w.Write(data)
				return
			}
			if data != nil {
				w.Header().Set("Content-Encoding", "gzip")
			}
			next.ServeHTTP(w, r)
		}))...)
	}
	usual, stubborn := behind(true), behind(false)
	d.Verify(t, stdout(usual.run(0, "run", bucket+"/many/")))
	contains(t, usual.run(0, "run", bucket+"/one/").Out.String(), `"rows":40,"cols":40`)
	d.Verify(t, stdout(stubborn.run(0, "run", bucket+"/many/g.jsonl"))) // it has no listing to differ from
	for _, prefix := range []string{"/many/", "/one/"} {
		lacks(t, stubborn.fails(3, "run "+bucket+prefix, "more or fewer bytes than it has listed").Out.String(), "moves")
	}
}

func TestTheRulesOfAnOutputFolderHoldInABucket(t *testing.T) {
	s, s3 := newShell(t).withS3()
	s.put("data/a.jsonl", shaft, "data/sub/b.json", shaft, "data/README.md", "no grids")
	s.uploadAll(s3, "data")
	s.fails(0, "label data --output-dir want")
	for _, key := range []string{"data/out/a.jsonl", "data/out/sub/b.jsonl", "data/out/a.jsonl.bak", "data/out/theirs.jsonl", "data/out2/a.jsonl"} {
		s3.BeginUpload(t, key)
	}
	const label = "label " + bucket + "/data --output-dir " + bucket + "/data/out/"
	s.fails(0, label, "2 written")
	s.equalsBucket("want", s3, "data/out/")
	if left := s3.Unfinished(t); !slices.Equal(left, []string{"data/out/a.jsonl.bak", "data/out/theirs.jsonl", "data/out2/a.jsonl"}) {
		t.Errorf("the uploads of %q are left", left)
	}
	s.fails(0, label, "0 written, 2 done before")
	s3.Put(t, "data/out/a.jsonl", bytes.ToUpper(s3.Get(t, "data/out/a.jsonl")))
	s.fails(3, label, "data/out/a.jsonl stays as it is")
	s3.Delete(t, "data/out/a.jsonl")
	for _, text := range []string{noRoute, shaft} {
		s3.Put(t, "data/a.jsonl", []byte(text))
		s.fails(0, label, "1 written")
	}
	s.equalsBucket("want", s3, "data/out/")
	s.fails(0, "run "+bucket+"/data", "2 grids")
	s.fails(0, "label "+bucket+"/data/a.jsonl --output-dir "+bucket+"/data/out", "1 done before")

	s.fails(0, "label data --output-dir "+bucket+"/data/out/inner", "2 written")
	s.fails(0, "label data --output-dir "+bucket+"/data/out/inner", "0 written")
	s3.Delete(t, "data/sub/b.json")
	lacks(t, s.fails(1, label, bucket+"/data/out/sub/b.jsonl").Err.String(), "inner")
	s.fails(1, "label "+bucket+"/data/a.jsonl --output-dir "+bucket+"/data/out", "input gone: "+bucket+"/data/out/sub/b.jsonl")
	s.fails(2, label+" --paths", "was begun with")
	s.fails(2, "label "+bucket+"/data/out/a.jsonl --output-dir "+bucket+"/data/out", "never read as input")
	s.fails(2, "label data --output-dir "+bucket+"/data", "files that snakeq did not write", "README.md")
	s.fails(2, "label data --output-dir s3://no-such-bucket/out", "NoSuchBucket")
	s.fails(2, "label data --output-dir "+bucket+"/a/../b", "an empty part")
	s.with("AWS_SECRET_ACCESS_KEY=wrong").fails(3, "label data --output-dir "+bucket+"/new", "403")
}

func TestParquetIsLabelledWithoutRoomToDownloadIt(t *testing.T) {
	s, s3 := newShell(t).withS3()
	s.run(0, "gen", "-n", "100", "--size", "9", "-o", "g.parquet")
	s.uploadAll(s3, "g.parquet")
	s.fails(0, "label g.parquet --output-dir want")
	s.with("TMPDIR="+s.path("missing")).fails(0, "label "+bucket+"/g.parquet --output-dir "+bucket+"/out", "read in ranges")
	s.equalsBucket("want", s3, "out/")
}

func TestAnAddressUnderTheWorkersRootIsShared(t *testing.T) {
	s, _ := withRedis(t)
	s, s3 := s.withS3()
	d := testenv.NewDataset(t, "g.jsonl", 10_000, 8, 1)
	s3.Upload(t, "team/mazes/g.jsonl", d.Path)
	s3.Upload(t, "others/g.jsonl", d.Path)
	s.worker("--data-root", bucket+"/team")
	s.untilWorkers(1)
	s.fails(0, "enqueue --split 64KB --batch b "+bucket+"/team/mazes/", attended)
	s.finish("b", d)
	s.fails(0, "enqueue --split 64KB "+bucket+"/others/g.jsonl", byValue, "has the data root "+bucket+"/team")
}

func TestTheRootsOfAWrittenBatchInABucket(t *testing.T) {
	s, _ := withRedis(t)
	s, s3 := s.quick().withS3()
	s.put("data/a.jsonl", shaft)
	s.worker("--data-root", ".", "--output-root", bucket+"/team")
	const label = "label data --shared --output-dir " + bucket
	s.fails(3, label+"/team/out --output-root "+bucket, "submit again with --output-root "+bucket+"/team")
	s.fails(2, label+"/teams --output-root "+bucket+"/team", "outside the output root")
	s.fails(3, label+"/other", "must be one place")
	s.fails(0, label+"/team/out --output-root "+bucket+"/team/", "1 written")
	s.fails(0, label+"/team/found", "1 written")
	if keys := s3.Keys(t, "other/"); len(keys) != 1 {
		t.Errorf("a worker has written outside its root: %q", keys)
	}
	s.fails(2, "worker --data-root . --output-root hf://datasets/a/b", "s3:// can be written")
}

func TestAFleetLabelsAPrefixIntoAnotherThroughKillsAndFailures(t *testing.T) {
	s, _ := withRedis(t)
	s, s3 := s.quick().withS3()
	testenv.Check(t, os.MkdirAll(s.path("data/small"), 0o700))
	for i := range 3 { // each of these has two parts
		s.fails(0, fmt.Sprintf("gen -n 500 --seed %d -o data/%[1]d.jsonl", i))
	}
	for i, ending := range slices.Repeat([]string{"parquet", "jsonl.gz", "csv"}, 4) {
		s.fails(0, fmt.Sprintf("label data/0.jsonl --crop 0:%d,0:9 --fields index,grid -o data/small/%[1]d.%s", i+2, ending))
	}
	s.uploadAll(s3, "data")
	s.fails(0, "label data --output-dir want")

	flaky := testenv.StartFlaky(t, s3.Addr, 0.15)
	var writes atomic.Int64
	var isHolding atomic.Bool // then no upload can end
	s = s.with(testenv.S3Env(testenv.StartBefore(t, flaky.Addr, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		if isHolding.Load() && r.URL.Query().Get("partNumber") == "2" {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that its client has gone
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	}))...).with("SNAKEQ_DATA_ROOT=" + bucket)
	const command = "label " + bucket + "/data --output-dir " + bucket + "/out --shared"
	isHolding.Store(true)
	label := s.start(strings.Fields(command)...)
	for range 3 {
		before, doomed := len(s3.Unfinished(t)), s.worker("--output-root", bucket)
		testenv.Eventually(t, "it uploads", func() bool { return len(s3.Unfinished(t)) > before })
		doomed.Kill()
	}
	isHolding.Store(false)
	s.worker("--output-root", bucket)
	s.worker("--output-root", bucket)
	contains(t, label.Expect(0).Err.String(), "15 written")
	s.equalsBucket("want", s3, "out/")
	hasNoUploads(t, s3)

	writes.Store(0)
	s.fails(0, command, "0 written, 15 done before")
	if writes.Load() > 0 || flaky.Failed.Load() == 0 || flaky.Cut.Load() == 0 {
		t.Errorf("the second run has made %d writes; the proxy has failed %d requests and cut %d", writes.Load(), flaky.Failed.Load(), flaky.Cut.Load())
	}
}
