//go:build unix && full

package chaos

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/test/testenv"
)

var binaries testenv.Binaries

func TestMain(m *testing.M) {
	defer binaries.Remove()
	m.Run()
}

// TestChaos runs the seeds that CHAOS_SEEDS names, as "17" or "1-300", for each of CHAOS_KINDS, or of all kinds.
// CHAOS_REDIS is "single" or "cluster"; by default it is both.
func TestChaos(t *testing.T) {
	from, to, _ := strings.Cut(cmp.Or(os.Getenv("CHAOS_SEEDS"), "1-3"), "-")
	first, last := testenv.Must(strconv.ParseUint(from, 10, 64)), testenv.Must(strconv.ParseUint(cmp.Or(to, from), 10, 64))
	for _, server := range strings.Fields(cmp.Or(os.Getenv("CHAOS_REDIS"), "single cluster")) {
		if server != "single" && server != "cluster" {
			t.Fatalf("CHAOS_REDIS is %q, and not single or cluster", server)
		}
		for seed := first; seed <= last; seed++ {
			for _, kind := range kinds {
				if !strings.Contains(cmp.Or(os.Getenv("CHAOS_KINDS"), string(kind)), string(kind)) {
					continue
				}
				t.Run(fmt.Sprint(server, "/", kind, "/", seed), func(t *testing.T) {
					t.Parallel()
					s := newSchedule(seed, kind, server == "cluster")
					t.Log(s)
					newWorld(t, s).play()
				})
			}
		}
	}
}

const (
	batch = "chaotic"
	// stallAfter is less than asynq takes to recover a task by itself, which would hide a stall.
	stallAfter = 50 * time.Second
	maxResumes = 3
)

// A world is one schedule's Redis, processes and data.
type world struct {
	schedule
	t        *testing.T
	data     *testenv.Dataset
	servers  []*testenv.Redis
	cluster  *testenv.Cluster // or nil
	proxies  []*testenv.Proxy // one before each server
	client   redis.UniversalClient
	workers  []*testenv.Process
	enqueuer *testenv.Process   // or label
	readers  []*testenv.Process // that have drained into files; the last may still run
	frozen   sync.WaitGroup

	theirs    *testenv.Dataset // the neighbours' data
	latecomer *testenv.Process // the submitter of the late one

	// These are a written job's.
	runs          int  // of its command, each with a batch of its own
	mayHaveFailed bool // the latest run
	isReversed    bool // the first file
}

// currentBatch returns the name of the job's batch, unless label has chosen that.
func (w *world) currentBatch() string {
	if w.kind == written {
		return fmt.Sprint(batch, w.runs)
	}
	return batch
}

func (w *world) recordKey() string { return "snakeq:v1:batch:{" + w.currentBatch() + "}" }

func newWorld(t *testing.T, s schedule) *world {
	w := &world{schedule: s, t: t}
	if s.onCluster {
		w.startCluster()
	} else {
		r := testenv.StartRedis(t, "--appendonly", "yes", "--appendfsync", "no", "--auto-aof-rewrite-percentage", "0", "--maxmemory", s.maxMemory)
		w.servers, w.proxies, w.client = []*testenv.Redis{r}, []*testenv.Proxy{testenv.StartProxy(t, r.Addr, testenv.Faults{})}, r.Client
	}
	w.data = testenv.NewDataset(t, "g.jsonl", s.grids, 8, s.seed)
	if s.shared && !s.drain && s.seed%3 == 0 {
		w.addLongComment()
	}
	w.submitEarlyNeighbours()
	w.setLinks(testenv.Faults{Delay: s.delay})
	for range s.workers {
		w.workers = append(w.workers, w.startWorker())
	}
	return w
}

func (w *world) startCluster() {
	opts := testenv.ClusterOptions{Replicas: true, Proxied: true, Args: []string{"--maxmemory", w.maxMemory}}
	// A busy machine can then set off a failover too, so this is only for a batch that may be resumed.
	if w.mayNeedResume() {
		opts.FailAfter = 1500 * time.Millisecond
	}
	w.cluster = testenv.StartCluster(w.t, opts)
	w.servers, w.proxies, w.client = w.cluster.Nodes, w.cluster.Proxies, w.cluster.Client
}

func (w *world) setLinks(faults testenv.Faults) {
	for _, proxy := range w.proxies {
		proxy.Set(faults)
	}
}

// addLongComment puts lines that look whole into the middle of the file, so that a cut there is wrong.
func (w *world) addLongComment() {
	data := testenv.Must(os.ReadFile(w.data.Path))
	middle := len(data)/2 + bytes.IndexByte(data[len(data)/2:], '\n') + 1
	comment := "/*\n" + strings.Repeat("[[0,0],[0,0]]\n", 100_000) + "*/\n"
	testenv.Check(w.t, os.WriteFile(w.data.Path, slices.Concat(data[:middle], []byte(comment), data[middle:]), 0o600))
}

func (w *world) start(args ...string) *testenv.Process {
	cmd := testenv.Command(binaries.Quick(w.t), args...)
	cmd.Dir, cmd.Env = filepath.Dir(w.data.Path), []string{"SNAKEQ_REDIS=" + w.proxies[0].Addr}
	return testenv.Start(w.t, cmd)
}

func (w *world) startWorker() *testenv.Process {
	p := w.start("worker", "--data-root", ".", "--output-root", ".", "--concurrency", fmt.Sprint(w.slots))
	testenv.Eventually(w.t, "a worker has started", func() bool { return strings.Contains(p.Err.String(), "worker started") })
	return p
}

func (w *world) enqueue() *testenv.Process {
	if w.kind == chosen {
		return w.start("enqueue", "--batch", batch, "--split", "256KB", w.data.Path)
	}
	if w.shared {
		// A shard has two or three pages, and the small backlog keeps the enqueuer at work.
		return w.start("enqueue", "--batch", batch, "--shared", "--split", "1MB", "--backlog", "300B", w.data.Path)
	}
	return w.start("enqueue", "--batch", batch, "--backlog", "100KB", w.data.Path)
}

func (w *world) play() {
	switch w.kind {
	case labelled:
		w.playLabel()
	case drained:
		w.playDrained()
	case written:
		w.playWritten()
	default:
		w.playBatch()
	}
	w.checkNeighbours()
	for _, worker := range w.workers {
		if worker.Ended() {
			w.t.Error("a worker has exited")
		}
	}
}

// strikeAll returns when every fault is over.
func (w *world) strikeAll() {
	w.submitLateNeighbour()
	for _, step := range w.steps {
		time.Sleep(step.after)
		step.strike(w, step)
	}
	w.frozen.Wait()
	w.setLinks(testenv.Faults{})
}

func (w *world) playBatch() {
	w.enqueuer = w.enqueue()
	testenv.Eventually(w.t, "the batch exists", func() bool { return w.enqueuer.Out.String() != "" })
	if w.kind == chosen && w.client.HGet(w.t.Context(), w.recordKey(), "attended").Val() != "1" {
		w.t.Fatal("enqueue has not chosen to share")
	}
	reader := w.start("results", "--wait", fmt.Sprint("--drain=", w.drain), batch)
	testenv.Eventually(w.t, "rows are printed", func() bool { return reader.Out.String() != "" })
	w.strikeAll()
	for resumes := 0; !w.isWhole(reader); resumes++ {
		if !w.mayNeedResume() || resumes == maxResumes {
			w.t.Fatalf("the batch is not whole after %d resumes: %+v", resumes, w.status())
		}
		w.enqueuer = w.enqueue()
		w.ends(w.enqueuer)
		reader = w.start("results", "--wait", batch)
	}
	w.checkCounters(reader)
}

// isWhole reports whether the batch has come to its end with every row. Whatever was printed must be right.
func (w *world) isWhole(reader *testenv.Process) bool {
	sent := w.ends(w.enqueuer) == 0
	printedAll := w.ends(reader) == 0
	next := 0
	for _, row := range testenv.Decode[testenv.Row](w.t, strings.NewReader(reader.Out.String())) {
		if row.Index < next || !w.data.IsRight(row) {
			w.t.Fatalf("after %d comes the row %+v", next-1, row)
		}
		next = row.Index + 1
	}
	if !printedAll {
		return false
	}
	w.data.Verify(w.t, strings.NewReader(reader.Out.String()))
	// Redis may since have lost what the reader saw.
	return sent && (w.drain || w.ends(w.start("results", "--wait", batch)) == 0)
}

// ends waits for a process, which may fail but must not stall.
func (w *world) ends(p *testenv.Process) int {
	for start := time.Now(); !p.Ended(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > stallAfter {
			w.t.Fatalf("%v has stalled: %+v\n%s", p.Args[1:], w.status(), w.dump())
		}
	}
	const killed, interrupted = -1, 130
	if status := p.Status(); status != 0 && status != 3 && status != killed && status != interrupted {
		w.t.Fatalf("%v exited with %d", p.Args[1:], status)
	}
	return p.Status()
}

func (w *world) status() []testenv.Status {
	p := w.start("status", w.currentBatch())
	p.Status()
	return testenv.Decode[testenv.Status](w.t, strings.NewReader(p.Out.String()))
}

// dump describes the batch's record and its tasks, for whoever must explain a stall.
func (w *world) dump() string {
	var text strings.Builder
	for _, server := range w.servers {
		ctx, client := w.t.Context(), server.Client
		fmt.Fprintln(&text, server.Addr, server.Info(w.t, "role"), server.Info(w.t, "used_memory_human"))
		fmt.Fprintln(&text, "swept:", client.SMembers(ctx, "snakeq:v4:unfinished").Val(), "workers:", client.HVals(ctx, "snakeq:v4:{workers}").Val())
		for _, pattern := range []string{"*{" + w.currentBatch() + "}", "*:open", "asynq:*:t:*"} {
			for _, key := range client.Keys(ctx, pattern).Val() {
				fields := client.HGetAll(ctx, key).Val()
				delete(fields, "msg")
				fmt.Fprintln(&text, key, fields)
			}
		}
	}
	return text.String()
}

// checkCounters compares every counter of the batch with a count of its rows.
func (w *world) checkCounters(reader *testenv.Process) {
	if !w.drain {
		reader = w.start("results", batch).Expect(0)
	}
	results := reader.Out.String()
	cached := w.data.Verify(w.t, strings.NewReader(results))
	if got := w.status()[0]; got.State != "done" || got.Total != w.grids || got.Done != w.grids || got.Cached != cached || got.Invalid != 0 {
		w.t.Errorf("status is %+v, want %d done and %d cached", got, w.grids, cached)
	}
	record := w.client.HGetAll(w.t.Context(), w.recordKey()).Val()
	for _, outcome := range []string{"solved", "no_route"} {
		if want := fmt.Sprint(strings.Count(results, `"`+outcome+`"`)); record["outcome:"+outcome] != want {
			w.t.Errorf("%s grids count as %s, want %s", record["outcome:"+outcome], outcome, want)
		}
	}
}
