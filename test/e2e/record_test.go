//go:build unix && full && record

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/testenv"
)

// The inputs of the batches. The first is many grids, and one marked grid at which a worker can be held.
const (
	manyGrids   = "grids.jsonl last.jsonl"
	everyFormat = "--paths inputs"
	withOptions = "--invert --crop 0:,1: --threshold 9 --wall x --split 1KB bad.jsonl"
	commented   = "--split 0 commented.jsonl"
	dataset     = "dataset"
)

// A recorder makes the sample of one release.
type recorder struct {
	shell
	sample
	format int
	marked grid.Grid
}

// TestRecord is the script that makes the sample of the commit in RELEASE, as "make sample" does. It is run once for a release.
// The sample will have the name of this host, and the folder's path.
func TestRecord(t *testing.T) {
	commit := os.Getenv("RELEASE")
	r := &recorder{sample: sample{dir: filepath.Join(os.TempDir(), "sample")}, format: slices.Index(releases, commit) + 1}
	if r.format == 0 {
		t.Fatalf("RELEASE is %q, and not one of %v", commit, releases)
	}
	testenv.Check(t, os.Mkdir(r.sample.dir, 0o700))
	t.Cleanup(func() { os.RemoveAll(r.sample.dir) })
	r.shell = shell{t: t, binary: binaries.Released(t, commit), dir: filepath.Join(r.sample.dir, "files")}
	r.writeInputs()
	r.recordCommands()

	for _, kind := range []string{"value", "shared", "written"}[:min(r.format, 3)] {
		input, stages := manyGrids, []stage{stageDone, stageQueued, stageCancelled, stageInterrupted, stageFailed, stageHalfStored}
		if kind == "written" {
			input = dataset
		} else if r.format >= 2 {
			stages = append(stages, stageHalfDrained)
		}
		for _, stage := range stages {
			r.recordBatch(storedBatch{Name: kind + "-" + string(stage), Kind: kind, Stage: stage, Input: input})
		}
	}
	for _, stage := range []stage{stageDone, stageQueued} {
		r.recordBatch(storedBatch{Name: "formats-" + string(stage), Kind: "value", Stage: stage, Input: everyFormat})
		if r.format >= 2 {
			r.recordBatch(storedBatch{Name: "options-" + string(stage), Kind: "shared", Stage: stage, Input: withOptions})
		}
	}
	if r.format == 2 {
		r.recordBatch(storedBatch{Name: "misread", Kind: "shared", Stage: stageMisread, Input: commented})
	}

	r.put("../sample.json", string(testenv.Must(json.MarshalIndent(r.sample, "", "\t"))))
	testenv.Pack(t, r.sample.dir, samplePath(commit))
}

// writeInputs repeats a few grids, so that the sample is small once it is compressed.
func (r *recorder) writeInputs() {
	source := seeded.New(1)
	var some []string
	for range 97 {
		some = append(some, string(seeded.AppendJSON(nil, source.Random(4, 4, 0.1)))+"\n")
	}
	r.marked = source.Random(5, 5, 0.1)
	marked := string(seeded.AppendJSON(nil, r.marked)) + "\n"
	lines := slices.Repeat(some, 62)
	lines[5900] = marked
	r.put("grids.jsonl", strings.Join(lines, ""), "last.jsonl", `{"id":"shaft","expected":7,"grid":`+shaft+"}\n")
	r.put("commented.jsonl", strings.Replace(r.read("grids.jsonl"), "\n", " # was [[0,0],[0,0]]\n", 10))
	r.put("bad.jsonl", strings.Repeat(shaft+"\n[[0,2],[0,0]]\n", 100))
	r.writeCases(sampleCases(1))
	for _, dir := range []string{"inputs", "reported"} {
		testenv.Check(r.t, os.CopyFS(r.path(dir), os.DirFS("../../internal/input/testdata/"+dir)))
		testenv.Check(r.t, os.Remove(r.path(dir+"/expected.tsv")))
	}
	if r.format >= 3 {
		ownTask := strings.Repeat(" ", 3<<19) // small files would share one
		r.put("dataset/README.md", "words", "dataset/a.jsonl", some[0]+ownTask, "dataset/z/last.jsonl", some[1]+marked+ownTask)
		r.fails(0, "gen -n 9 --size 5 --with-answers -o dataset/b.csv")
		r.fails(0, "gen -n 9 --size 6 --with-answers -o dataset/c.parquet")
	}
}

func (s shell) transcribe(command string) transcript {
	p := s.start(strings.Fields(command)...)
	was := transcript{Command: command, Status: p.Status(), Stdout: p.Out.String()}
	if !utf8.ValidString(was.Stdout) {
		s.t.Fatalf("JSON cannot hold what %s prints", command)
	}
	return was
}

func (r *recorder) recordCommands() {
	commands := []string{
		"run --paths --format jsonl inputs", "run --paths --format csv inputs", "gen -n 30 --size 9x17 --seed 5 --walls 0.2", "gen -n 5 --maze --size 40",
	}
	if r.format >= 2 {
		for _, command := range []string{"run --paths", "run --stats", "check", "label --paths", "label --fields index,grid,note,moves"} {
			for _, format := range []string{"jsonl", "csv"} {
				commands = append(commands, command+" --format "+format+" --no-cache in.jsonl in.csv in.parquet inputs reported")
			}
		}
		for i, command := range []string{"run --no-cache in.jsonl", "run --stats in.jsonl", "label in.jsonl", "label in.parquet", "gen -n 9 --with-answers"} {
			r.Parquet = append(r.Parquet, r.transcribe(fmt.Sprintf("%s -o out%d.parquet", command, i)))
		}
	}
	for _, command := range commands {
		was := r.transcribe(command)
		if was.Stdout == "" {
			r.t.Fatalf("%s has printed nothing", command)
		}
		r.Printed = append(r.Printed, was)
	}
}

// recordBatch brings a batch to its stage, on a Redis of its own.
func (r *recorder) recordBatch(b storedBatch) {
	redis := testenv.StartRedis(r.t, "--maxmemory", "16mb") // a small Redis has small pages
	defer redis.Kill()
	s := r.at(redis.Addr)
	var roots []string
	if b.Kind != "value" {
		roots = []string{"--data-root", "."}
	}
	if b.Kind == "written" {
		roots = append(roots, "--output-root", ".")
	}

	b.Submit.Command = submitCommand(b)
	if b.Stage == stageInterrupted {
		s.interrupt(b, redis)
	} else {
		b.Submit = s.transcribe(b.Submit.Command)
	}

	state := string(b.Stage)
	switch b.Stage {
	case stageQueued:
		state = "running"
	case stageCancelled:
		s.run(0, "cancel", b.Name)
	case stageDone:
		s.workUntilStill(b.Name, roots)
	case stageFailed:
		mend := r.breakTasks(b, redis)
		s.workUntilStill(b.Name, roots)
		mend()
	case stageHalfStored, stageHalfDrained, stageMisread:
		state = "running"
		proxy := testenv.StartProxy(r.t, redis.Addr, testenv.Faults{Hold: r.marked.Hash().String()})
		w := s.at(proxy.Addr).worker(roots...)
		testenv.Eventually(r.t, "the worker is held", func() bool { return proxy.Counts().Held > 0 })
		time.Sleep(time.Second) // for its other tasks
		w.Kill()
		if got := s.status(b.Name); got.Done == 0 {
			r.t.Fatalf("nothing is stored: %+v", got)
		}
	}
	if b.Stage == stageHalfDrained {
		b.Drained = r.drainHalf(s, b)
	}
	s.until(b.Name, "is "+state, func(got status) bool { return got.State == state })
	testenv.Eventually(r.t, "no worker is listed", func() bool { return s.run(0, "workers").Out.String() == "" })

	b.Status, b.Results = s.transcribe("status "+b.Name), s.transcribe("results "+b.Name)
	if b.Stage == stageDone && b.Input == everyFormat {
		r.Cached = s.transcribe("get " + b.Input)
	}
	r.put("../redis/"+b.Name+".txt", redis.Dump(r.t))
	r.Batches = append(r.Batches, b)
}

func submitCommand(b storedBatch) string {
	command := map[string]string{
		"value":   "enqueue",
		"shared":  "enqueue --shared --split 130KB",
		"written": "label --shared --detach --cache --output-dir " + b.Name, // the look-up is where a worker can be held
	}[b.Kind]
	switch b.Stage {
	case stageQueued:
		command += " --priority low"
	case stageInterrupted:
		command += " --batch-ttl 0" // or a worker would remove it as abandoned, once the sample is a week old
	}
	return command + " --batch " + b.Name + " " + b.Input
}

// interrupt kills a batch's command while it submits.
func (s shell) interrupt(b storedBatch, redis *testenv.Redis) {
	if b.Kind != "written" {
		enqueuer := s.start(strings.Fields(b.Submit.Command + " --backlog 1B")...)
		says(s.t, enqueuer, "no worker")
		enqueuer.Kill()
		return
	}
	// A written batch has no backlog to wait for.
	proxy := testenv.StartProxy(s.t, redis.Addr, testenv.Faults{Hold: "asynq:"})
	label := s.at(proxy.Addr).start(strings.Fields(b.Submit.Command)...)
	testenv.Eventually(s.t, "it tries to send", func() bool { return proxy.Counts().Held > 0 })
	label.Kill()
	proxy.Set(testenv.Faults{Down: true})
}

// workUntilStill runs a worker until the batch has stopped, and its other tasks have had time to end.
func (s shell) workUntilStill(batch string, flags []string) {
	w := s.worker(flags...)
	s.until(batch, "has stopped", func(got status) bool { return got.State != "running" })
	if s.status(batch).State == "failed" {
		time.Sleep(10 * time.Second)
	}
	w.Signal(os.Interrupt)
	w.Expect(0)
}

// breakTasks makes some of a batch's tasks fail. After mend, a retry would succeed.
func (r *recorder) breakTasks(b storedBatch, redis *testenv.Redis) (mend func()) {
	if b.Kind == "value" {
		for _, task := range pending(r.t, redis) {
			if strings.HasSuffix(task.ID, ":1:0") {
				testenv.Check(r.t, inspector(redis).ArchiveTask(task.Queue, task.ID))
			} else if strings.HasSuffix(task.ID, ":2:0") {
				testenv.Check(r.t, inspector(redis).DeleteTask(task.Queue, task.ID))
			}
		}
		return func() {}
	}
	file := r.path(map[string]string{"shared": "last.jsonl", "written": "dataset/z/last.jsonl"}[b.Kind])
	testenv.Check(r.t, os.Rename(file, r.path("hidden")))
	return func() { testenv.Check(r.t, os.Rename(r.path("hidden"), file)) }
}

// drainHalf drains the rows that come before the marked grid's chunk or page, and returns them.
func (r *recorder) drainHalf(s shell, b storedBatch) string {
	reader := s.start("results", "--wait", "--drain", b.Name)
	says(r.t, reader, "no worker")
	reader.Signal(os.Interrupt)
	if reader.Expect(130).Out.String() == "" {
		r.t.Fatal("no row is drained")
	}
	return reader.Out.String()
}
