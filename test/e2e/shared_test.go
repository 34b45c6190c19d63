//go:build unix && full

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/test/testenv"
)

// sharing returns a shell whose folder holds g.jsonl, and is the data root of every process.
func sharing(t *testing.T, grids int, redisArgs ...string) (shell, *testenv.Redis, *testenv.Dataset) {
	s, r := withRedis(t, redisArgs...)
	d := testenv.NewDataset(t, "g.jsonl", grids, 8, 1)
	s.dir = filepath.Dir(d.Path)
	return s.with("SNAKEQ_DATA_ROOT=."), r, d
}

func (s shell) share(args ...string) {
	s.t.Helper()
	s.run(0, append([]string{"enqueue", "--shared", "--batch", "b", "--split", "1MB"}, args...)...)
}

func TestASharedBatchOnWorkersWithOtherMounts(t *testing.T) {
	s, r, d := sharing(t, 60_000)
	s = s.quick()
	s.share("g.jsonl")
	_, url := s.serve("dashboard")
	contains(t, get(t, url+"/asynq/api/queues/snakeq-files-normal/pending_tasks"), "batch b, task 0, g.jsonl, bytes 0 to 973334")
	contains(t, get(t, url+"/batches/b"), "0.0 KB of 8.4 MB read")

	elsewhere := s.with("SNAKEQ_DATA_ROOT=")
	elsewhere.dir = t.TempDir()
	elsewhere.worker()
	waiting := s.start("results", "--wait", "b")
	says(t, waiting, "no worker has a data root")
	if got := s.status("b"); got.Waiting != "no worker has a data root" || got.Total != 0 || got.Bytes != 8_760_000 {
		t.Errorf("status is %+v", got)
	}
	elsewhere.write("g.jsonl", string(testenv.Must(os.ReadFile(d.Path))))
	testenv.Check(t, os.Chtimes(elsewhere.path("g.jsonl"), time.Time{}, testenv.Must(os.Stat(d.Path)).ModTime()))
	elsewhere.worker("--data-root", ".")
	d.Verify(t, stdout(waiting.Expect(0)))
	s.finish("b", d)
	contains(t, get(t, url+"/batches/b?page=201"), d.Hashes[10_000].String(), d.Hashes[10_049].String(), "60,000")
	s.share("g.jsonl")
	s.fails(0, "enqueue --batch b g.jsonl", "shared 1 file")
	s.fails(2, "enqueue --batch b --shared=false g.jsonl", "it began with --shared")

	if cached := d.Verify(t, stdout(s.run(0, "run", "--shared", "g.jsonl"))); cached != 60_000 {
		t.Errorf("%d were cached", cached)
	}
	s.run(0, "cache", "clear")
	for _, how := range []string{"--shared", "--shared=false"} {
		if cached := d.Verify(t, stdout(s.run(0, "run", how, "--no-cache", "--drain", "g.jsonl"))); cached > 0 {
			t.Errorf("%d were cached", cached)
		}
	}
	contains(t, s.run(0, "cache", "stats").Out.String(), `"entries":0,`)
	s.run(0, "rm", "b")
	if left := r.Client.Keys(t.Context(), "*{b}*").Val(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWhatCannotBeShared(t *testing.T) {
	s, _, _ := sharing(t, 1)
	outside := testenv.NewDataset(t, "g.jsonl", 1, 8, 1).Path
	testenv.Check(t, os.Symlink(outside, filepath.Join(s.dir, "link.jsonl")))
	s.fails(2, "enqueue --shared "+outside, "outside the data root", "choose a higher one")
	s.fails(2, "enqueue --shared .", "link.jsonl leads through a link", "choose a higher one")
	s.fails(2, "enqueue --shared -", "stream")
	s.fails(2, "worker --data-root g.jsonl", "no folder")
	s.fails(0, "status", "no batches")
}

func TestSharedPriorityCancelAndExpiry(t *testing.T) {
	s, r, d := sharing(t, 20_000)
	s.share("--priority", "low", "--batch-ttl", "5h", "g.jsonl")
	s.run(0, "enqueue", "--batch", "normal", "g.jsonl")
	s.run(0, "enqueue", "--batch", "high", "--priority", "high", "--shared", "g.jsonl")
	s.run(0, "enqueue", "--batch", "unwanted", "--shared", "g.jsonl")
	s.run(0, "cancel", "unwanted")
	w := s.worker("--concurrency", "1", "--log-level", "debug")
	s.finish("b", d)
	drained(t, r)
	log := w.Err.String()
	if strings.LastIndex(log, "batch=high") > strings.Index(log, "batch=normal") || strings.LastIndex(log, "batch=normal") > strings.Index(log, "batch=b ") {
		t.Errorf("out of order:\n%s", log)
	}
	if got := s.status("unwanted"); got.State != "cancelled" || got.Done > 0 {
		t.Errorf("status is %+v", got)
	}
	for _, key := range r.Client.Keys(t.Context(), "*{b}*").Val() {
		if ttl := r.Client.TTL(t.Context(), key).Val(); ttl.Hours() < 4.9 {
			t.Errorf("%s expires in %v", key, ttl)
		}
	}
}

// heldAt starts a worker that gets as far as looking up one grid.
func heldAt(s shell, r *testenv.Redis, d *testenv.Dataset, row int) (*testenv.Process, *testenv.Proxy) {
	return heldAtKey(s, r, d.Hashes[row].String())
}

func heldAtKey(s shell, r *testenv.Redis, part string) (*testenv.Process, *testenv.Proxy) {
	proxy := testenv.StartProxy(s.t, r.Addr, testenv.Faults{Hold: part})
	w := s.at(proxy.Addr).worker("--concurrency", "1")
	testenv.Eventually(s.t, "the worker is held", func() bool { return proxy.Counts().Held > 0 })
	return w, proxy
}

func untilNoSharedTaskRuns(t *testing.T, r *testenv.Redis) {
	testenv.Eventually(t, "no task runs", func() bool {
		info := testenv.Must(inspector(r).GetQueueInfo("snakeq-files-normal"))
		return info.Size == info.Archived
	})
}

func TestAFileThatChangesFailsTheBatchByName(t *testing.T) {
	for name, change := range map[string]func(path string, other []byte) error{
		"rewritten": func(path string, other []byte) error { return os.WriteFile(path, other, 0o600) },
		"cut":       func(path string, _ []byte) error { return os.Truncate(path, 5<<20) },
		"removed":   func(path string, _ []byte) error { return os.Remove(path) },
		"changed in the middle": func(path string, other []byte) error {
			file := testenv.Must(os.OpenFile(path, os.O_WRONLY, 0))
			testenv.Must(file.WriteAt(other[3<<20:4<<20], 3<<20))
			return file.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, r, d := sharing(t, 60_000)
			s = s.quick()
			original, other := testenv.Must(os.ReadFile(d.Path)), testenv.Must(os.ReadFile(testenv.NewDataset(t, "g.jsonl", 60_000, 8, 2).Path))
			modified := testenv.Must(os.Stat(d.Path)).ModTime()
			s.share("--split", "5MB", "g.jsonl")
			_, proxy := heldAtKey(s, r, "snakeq:v1:grid:")
			testenv.Check(t, change(d.Path, other))
			proxy.Set(testenv.Faults{})
			p := s.fails(3, "results --wait b", "failed", "g.jsonl", "on "+testenv.Must(os.Hostname()))
			for i, row := range rows(t, p) {
				if row.Index != i || !d.IsRight(row) {
					t.Fatalf("row %d is %+v", i, row)
				}
			}
			untilNoSharedTaskRuns(t, r)
			s.write("g.jsonl", string(original))
			testenv.Check(t, os.Chtimes(d.Path, time.Time{}, modified))
			s.run(0, "retry", "b")
			s.finish("b", d)
		})
	}
}

func TestATaskReadsNothingOutsideTheRoot(t *testing.T) {
	s, r, d := sharing(t, 10)
	s = s.quick()
	s.share("g.jsonl")
	queued := testenv.Must(inspector(r).ListPendingTasks("snakeq-files-normal"))[0]
	// The file outside has the right stamp, so only the root keeps it from being read.
	outside := filepath.Join(t.TempDir(), "g.jsonl")
	testenv.Check(t, os.Rename(d.Path, outside))
	testenv.Check(t, os.Symlink(outside, d.Path))
	for i, path := range []string{outside, testenv.Must(filepath.Rel(s.dir, outside))} {
		shard := testenv.Must(task.DecodeShard(queued.Payload))
		shard.Files[0].Path, shard.Files[0].Layout = path, input.Whole
		forged := asynq.NewTask(queued.Type, shard.Pack().Payload, asynq.TaskID(fmt.Sprint(queued.ID, i+1)), asynq.Queue(queued.Queue), asynq.MaxRetry(0))
		testenv.Must(asynq.NewClientFromRedisClient(r.Client).Enqueue(forged))
	}
	w := s.worker()
	s.fails(3, "results --wait b", "g.jsonl", "choose a higher one")
	if n := strings.Count(w.Err.String(), "task failed"); n != 6 || s.status("b").Total > 0 {
		t.Errorf("%d tries failed, and the status is %+v", n, s.status("b"))
	}
	contains(t, s.run(0, "cache", "stats").Out.String(), `"entries":0,`)
}

func TestAnotherWorkerGoesOnInTheMiddleOfAShard(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "stopped": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			s, r, d := sharing(t, 200_000)
			s = s.quick()
			testenv.Check(t, os.Rename(d.Gzipped(t, 1), filepath.Join(s.dir, "packed")))
			s.share("packed")
			first, proxy := heldAt(s, r, d, 20_000)
			before := s.status("b")
			first.Signal(signal)
			proxy.Set(testenv.Faults{Delay: testenv.QuickBeat / 2})
			first.Status()
			second := s.worker()
			s.finish("b", d)
			second.Signal(syscall.SIGTERM)
			log := second.Expect(0).Err.String()
			if before.Done == 0 || before.BytesDone == 0 || strings.Contains(log, "grids=200000") || strings.Contains(log, "sending it again") != (signal == syscall.SIGKILL) {
				t.Errorf("the status was %+v, and the second worker logged:\n%s", before, log)
			}
		})
	}
}

func TestAResumeMaySpellAHalfStoredFileOtherwise(t *testing.T) {
	s, r, d := sharing(t, 60_000)
	s = s.quick()
	s.share("--split", "0", "g.jsonl")
	victim, _ := heldAt(s, r, d, 30_000)
	s.until("b", "is half stored", func(got status) bool { return got.Done > 0 })
	victim.Kill()
	blind := s.worker("--data-root", t.TempDir())
	s.fails(3, "wait b", "no such file")
	blind.Signal(syscall.SIGTERM)
	blind.Expect(0)
	s.share("--split", "0", "./g.jsonl")
	s.worker()
	s.finish("b", d)
}

func TestRowsThatDoNotFitWaitForRoom(t *testing.T) {
	s, r, d := sharing(t, 400_000, "--maxmemory", "16mb")
	s = s.quick()
	s.worker()
	s.share("--no-cache", "g.jsonl")
	waiting := s.start("results", "--wait", "b")
	says(t, waiting, "Redis full")
	contains(t, waiting.Err.String(), "--drain")
	s.until("b", "says why it waits", func(got status) bool { return got.Waiting == "Redis full" })
	// The tasks that wait leave their slots to other work.
	s.run(0, "enqueue", "--batch", "small", s.write("g.json", shaft))
	s.run(0, "results", "--wait", "small")
	r.Client.ConfigSet(t.Context(), "maxmemory", "64mb")
	d.Verify(t, stdout(waiting.Expect(0)))
	neverFull(t, r)
}

func TestADrainingReaderThatComesLate(t *testing.T) {
	s, r, d := sharing(t, 600_000, "--maxmemory", "12mb")
	s = s.quick()
	s.share("g.jsonl")
	// The first shard's worker dies, and the later ones fill Redis before anyone reads.
	victim, _ := heldAt(s, r, d, 1)
	w := s.worker()
	says(t, w, "Redis full")
	victim.Kill()
	d.Verify(t, stdout(s.run(0, "results", "--wait", "--drain", "b")))
	s.fails(3, "results b", "drained")
	neverFull(t, r)
}

func TestAStreamGetsItsRowsWhileItStaysOpen(t *testing.T) {
	s, _ := withRedis(t)
	for _, s := range []shell{s, s.at("")} {
		for _, text := range []string{shaft + "\n", "P1 3 5\n001 001 011 001 000\n"} {
			in, feed := pipe(t)
			printed, out := pipe(t)
			cmd := s.fed(in).command("run", "-")
			cmd.Stdout = out
			p := testenv.Start(t, cmd)
			lines := bufio.NewReader(printed)
			for range 2 {
				testenv.Must(io.WriteString(feed, text))
				contains(t, testenv.Must(lines.ReadString('\n')), `"moves":7`)
			}
			feed.Close()
			p.Expect(0)
		}
	}
}

func TestTwoRunsInOtherFoldersLeaveEachOtherAlone(t *testing.T) {
	s, _ := withRedis(t)
	runs := map[*testenv.Process]*testenv.Dataset{}
	for _, d := range []*testenv.Dataset{testenv.NewDataset(t, "g.jsonl", 60_000, 8, 1), testenv.NewDataset(t, "g.jsonl", 60_000, 8, 2)} {
		s.dir = filepath.Dir(d.Path)
		runs[s.start("run", "--shared", "--split", "100KB", "g.jsonl")] = d
	}
	for p, d := range runs {
		d.Verify(t, stdout(p.Expect(0)))
		lacks(t, p.Err.String(), "failed")
	}
}

func TestARunLeavesNoTaskOfAVoidRange(t *testing.T) {
	s, r := withRedis(t)
	s.write("g.jsonl", shaft+"\n"+shaft+"\n/*\n"+strings.Repeat(shaft+"\n", 5000)+"*/\n")
	s.fails(0, "run --shared --split 1KB g.jsonl", "2 grids")
	if left := r.Client.Keys(t.Context(), "asynq:*:t:*").Val(); len(left) > 0 {
		t.Errorf("%d tasks are left", len(left))
	}
}

func TestCommentsGiveTheSameRowsInEveryMode(t *testing.T) {
	s, _ := withRedis(t)
	s.write("g.jsonl", strings.Repeat("[[0,0],[0,0]] # was [[0,1],[0,0]]\n", 100_000))
	for _, mode := range []string{"--redis= g.jsonl", "--redis= --split 0 g.jsonl", "--redis= -", "g.jsonl", "--shared --split 1MB g.jsonl"} {
		p := s.fed(strings.NewReader(s.read("g.jsonl"))).fails(0, "run --stats "+mode, "passed over: comments that may hold grids or answers")
		contains(t, p.Out.String(), `{"grids":100000,"solved":100000,`)
	}
}
