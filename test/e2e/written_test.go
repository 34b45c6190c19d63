//go:build unix && full

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// A gate serves a shell's folder. Until it is opened, it lets a file be listed but not read, which holds a writer in the middle of it.
type gate struct {
	url  string
	open func()
}

func (s shell) startGate(withETags bool) gate {
	opened := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "bytes=0-0" {
			select {
			case <-opened:
			case <-r.Context().Done():
			}
		}
		if withETags {
			w.Header().Set("ETag", `"1"`)
		}
		http.FileServer(http.Dir(s.dir)).ServeHTTP(w, r)
	}))
	g := gate{server.URL, sync.OnceFunc(func() { close(opened) })}
	s.t.Cleanup(func() {
		g.open()
		server.Close()
	})
	return g
}

// heldWriter returns a worker that is in the middle of the one file of batch b, and the command that waits for it.
func heldWriter(t *testing.T) (s shell, g gate, worker, label *testenv.Process) {
	s, _ = withFleet(t)
	s.put("a b.jsonl", shaft)
	g = s.startGate(true)
	s = s.with("SNAKEQ_DATA_ROOT=" + g.url)
	worker, label = s.worker(), s.start("label", g.url+"/a%20b.jsonl", "--output-dir", "out", "--shared", "--batch", "b")
	testenv.Eventually(t, "it is being written", func() bool { return len(testenv.Temporaries(s.path("out"))) > 0 })
	return s, g, worker, label
}

func TestAWrittenTaskOutlivesItsWorker(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s, g, worker, label := heldWriter(t)
			s.fails(2, "label "+g.url+"/a%20b.jsonl --output-dir out --shared --batch b", "is running", "snakeq wait b")
			worker.Signal(signal)
			worker.Status()
			g.open()
			s.worker()
			label.Expect(0)
			contains(t, s.holds("out", "a b.jsonl")["a b.jsonl"], shaftHash)
		})
	}
}

func TestAWrittenBatchIsStopped(t *testing.T) {
	t.Parallel()
	for how, status := range map[string]int{"cancel": 3, "rm": 3, "Ctrl-C": 130} {
		t.Run(how, func(t *testing.T) {
			s, _, _, label := heldWriter(t)
			if how == "Ctrl-C" {
				label.Signal(os.Interrupt)
			} else {
				s.run(0, how, "b")
			}
			label.Expect(status)
			s.holds("out", "")
			s.fails(3, "wait b", cmp.Or(map[string]string{"rm": "no such batch"}[how], "cancelled with 0 of 1 files done"))
		})
	}
}

func TestRemoteInputIsDoneAgainOnlyWithoutAStamp(t *testing.T) {
	s, _ := withFleet(t)
	s.put("a.jsonl", shaft)
	for dir, withETags := range map[string]bool{"stamped": true, "bare": false} {
		g := s.startGate(withETags)
		g.open()
		s.fails(0, "label "+g.url+"/a.jsonl --output-dir "+dir, "1 written")
		s.fails(0, "label "+g.url+"/a.jsonl --output-dir "+dir, map[bool]string{true: "0 written", false: "1 written"}[withETags])
	}

	s3 := testenv.StartS3(t)
	s = s.with(testenv.S3Env(s3.Addr)...).with("SNAKEQ_DATA_ROOT=s3://" + testenv.Bucket)
	s.writeCases(sampleCases(1))
	s.put("data/sub/in.parquet", s.read("in.parquet"), "data/in.csv", s.read("in.csv"))
	s.uploadAll(s3, "data")
	s.worker()
	label := "label s3://" + testenv.Bucket + "/data --shared --output-dir remote"
	s.fails(1, label, "2 written")
	s.fails(1, label, "0 written")
	s.fails(1, "label data --output-dir local")
	s.sameFolders("local", "remote")
}

func TestAWrittenBatchIsShownAndWaitedFor(t *testing.T) {
	s, r := withFleet(t)
	s.put("data/a.jsonl", shaft, "data/b.jsonl", shaft)
	const dir = "<out>"
	s.fails(0, "label data/a.jsonl --output-dir "+dir)
	label := "label data --shared --batch b --output-dir " + dir
	if id := s.fails(0, label+" --detach --priority low").Out.String(); id != "b\n" {
		t.Errorf("it prints %q", id)
	}
	s.with("SNAKEQ_OUTPUT_ROOT=").worker()
	waiting := s.start("wait", "b")
	says(t, waiting, "no worker has an output root")
	contains(t, s.fails(3, "wait b --timeout 50ms", "has not stopped within 50ms").Out.String(), `"state":"running"`)
	_, url := s.serve("dashboard")
	api := newAPIClient(t, url)
	api.do("GET /batches/b", 200, `"waiting":"no worker has an output root"`, `"files":2,"files_done":1,"output":`, `"priority":"low"`)
	api.do("GET /batches/b/rows", 409, "no_rows")
	api.send("POST /batches?batch=b", strings.NewReader(shaft), 409, "mismatch")
	api.send("POST /batches?output-dir=x", strings.NewReader(shaft), 400)
	contains(t, get(t, url+"/batches/b"), "no worker has an output root", "of 2 files", "&lt;out&gt;")
	contains(t, get(t, url+"/asynq/api/queues/snakeq-folder-low/pending_tasks"), "batch b, task 0, data/b.jsonl")
	contains(t, get(t, url+"/metrics"), `snakeq_batches_waiting{reason="no worker has an output root"} 1`)
	fetch(t, http.MethodGet, url+"/batches/b/rows.csv", http.StatusConflict)

	s.worker()
	got := testenv.Decode[status](t, stdout(waiting.Expect(0)))[0]
	if got.State != "done" || got.Files != 2 || got.FilesDone != 2 || got.Done != 2 || got.Output != dir || got.BytesDone != got.Bytes {
		t.Errorf("the status is %+v", got)
	}
	api.do("GET /workers", 200, `"has_output_root":true`)
	contains(t, get(t, url+"/"), "written to &lt;out&gt;")
	s.fails(2, "results b", s.path(dir))
	contains(t, s.run(0, "cache", "stats").Out.String(), `"entries":0`)

	// The name is this folder's to use again, and nobody else's.
	s.put("data/c.jsonl", "[[0,2]]")
	s.fails(1, label+" --cache", "1 written, 2 done before")
	s.run(1, "wait", "b")
	s.fails(2, "label data --shared --batch b --output-dir other", "a written batch of the folder")
	s.fails(2, "enqueue --batch b data", "a written batch of the folder")
	s.run(0, "enqueue", "--batch", "v", "data/a.jsonl")
	s.run(0, "wait", "v")
	s.fails(2, "label data --shared --batch v --output-dir other", "another kind")
	s.hasOnly(dir, "data")
	s.run(0, "rm", "b")
	s.run(0, "rm", "v")
	if left := r.Client.Keys(t.Context(), "snakeq:v*batch*").Val(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	s.holds(dir, "a.jsonl b.jsonl c.jsonl")
}

func TestWrittenBatchesKeepTheirPriorities(t *testing.T) {
	s, _ := withFleet(t)
	s.put("a.jsonl", shaft)
	for _, priority := range []string{"low", "normal", "high"} {
		s.fails(0, fmt.Sprintf("label a.jsonl --shared --detach --output-dir %s --batch %[1]s --priority %[1]s", priority))
	}
	w := s.worker("--concurrency", "1", "--log-level", "debug")
	says(t, w, `"task done" batch=low`)
	if got := regexp.MustCompile(`batch=\w+`).FindAllString(w.Err.String(), -1); fmt.Sprint(got) != "[batch=high batch=normal batch=low]" {
		t.Errorf("the order is %v", got)
	}
}

func TestATornWrittenBatchIsMended(t *testing.T) {
	s, r := withFleet(t)
	s.put("data/a.jsonl", shaft, "data/b.jsonl", shaft+"\n"+noRoute)
	s.fails(0, "label data/a.jsonl --output-dir out")
	s.worker()
	s.fails(0, "label data --output-dir out --shared --batch b")
	want := s.status("b")
	testenv.Check(t, r.Client.HSet(t.Context(), "snakeq:v1:batch:{b}", "done", 9, "files_done", 9).Err())
	s.fails(3, "wait b", "disagrees with itself", "snakeq label")
	s.run(0, "retry", "b")
	got := s.status("b")
	if want.Finished = got.Finished; got != want || got.Done != 3 {
		t.Errorf("the status is %+v, want %+v", got, want)
	}
}

func TestAnInputThatChangesFailsAWrittenBatch(t *testing.T) {
	s, _ := withFleet(t)
	s.put("data/a.jsonl", shaft, "data/b.jsonl", shaft)
	label := "label data --output-dir out --shared --batch b"
	s.fails(0, label+" --detach")
	s.put("data/a.jsonl", noRoute)
	s.worker()
	s.fails(3, "wait b", "on "+testenv.Must(os.Hostname()), "data/a.jsonl: it has changed since it was listed", "snakeq label")
	s.holds("out", "b.jsonl")
	s.fails(0, label, "1 written, 1 done before", "1 no_route")
}

func TestRootsThatDiffer(t *testing.T) {
	s, _ := withFleet(t)
	s.put("sub/data/a.jsonl", shaft)
	w := s.worker()
	top, below := testenv.Must(filepath.EvalSymlinks(s.dir)), s
	below.dir = s.path("sub")
	below.fails(0, "enqueue --shared --batch b data")
	lacks(t, below.fails(3, "results --wait b", "the roots differ", "submit again with --data-root "+top+")").Err.String(), "retry")
	flags := "--output-root " + top + " --data-root " + top
	lacks(t, below.fails(3, "label data --output-dir out --shared", "the roots differ", flags).Err.String(), "retry")
	below.fails(0, "label data --output-dir out --shared "+flags)
	below.fails(2, "label data --output-dir ../up --shared", "outside the output root")
	w.Kill()

	// A copy of a folder's layout is another place, and so is a link out of the root.
	elsewhere := s
	elsewhere.dir = t.TempDir()
	elsewhere.put("sub/data/a.jsonl", shaft, "other/b.jsonl", shaft)
	elsewhere.fails(0, "label other --output-dir same")
	testenv.Check(t, os.Symlink(s.path("linked"), elsewhere.path("linked")))
	elsewhere.worker()
	s.fails(3, "label sub --output-dir same --shared", "the roots differ", "another id", "--output-root")
	s.fails(3, "label sub --output-dir linked --shared", "outside the folder that may be written")
	elsewhere.holds("same", "b.jsonl")
	s.holds("linked", "")
	s.fails(2, "worker --output-root missing", "cannot use the output root missing: no such file")
}

func TestAFullDiskHaltsAWrittenBatch(t *testing.T) {
	s, r := withFleet(t)
	for i := range 12 {
		s.put(fmt.Sprintf("data/%02d.jsonl", i), strings.Repeat(shaft+"\n", 2000)+strings.Repeat(" ", 3<<19)) // each has a task
	}
	small := s.withLittleDisk().worker("--concurrency", "1")
	s.fails(3, "label data --output-dir out --shared --batch b", "00.jsonl", "file too large")
	testenv.Eventually(t, "asynqmon has the failure", func() bool {
		archived := testenv.Must(inspector(r).ListArchivedTasks("snakeq-folder-normal"))
		return len(archived) == 1 && strings.Contains(archived[0].LastErr, "file too large")
	})
	small.Signal(os.Interrupt)
	if n := strings.Count(small.Expect(0).Err.String(), "task failed"); n != 1 {
		t.Errorf("%d tasks have met the full disk", n)
	}
	s.worker()
	s.run(0, "retry", "b")
	contains(t, s.run(0, "wait", "b").Out.String(), `"files_done":12`)
}

func TestASubmissionReadsOnlyTheBatchesOfItsFolder(t *testing.T) {
	s, r := withFleet(t)
	s.put("a.jsonl", shaft)
	for i := range 15 {
		s.fails(0, fmt.Sprint("label a.jsonl --shared --detach --output-dir out", i))
	}
	r.Client.ConfigResetStat(t.Context())
	s.fails(0, "label a.jsonl --shared --detach --output-dir out0", "another batch is still writing")
	if calls := r.Calls(t, "hgetall"); calls > 10 {
		t.Errorf("%d batches were read", calls)
	}
}
