//go:build unix && full

package chaos

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// writtenFaults strike a worker in the middle of a file, the submitter as it starts, and all that Redis holds.
var writtenFaults = []fault{
	{"kill a writer", false, func(w *world, _ step) {
		i := w.freezeWriter()
		w.workers[i].Kill()
		w.workers[i] = w.startWorker()
	}},
	{"freeze a writer until its task is copied", false, func(w *world, s step) { w.thawAfterCopy(w.freezeWriter(), s) }},
	{"freeze a writer, and replace an input", true, func(w *world, s step) {
		i := w.freezeWriter()
		w.isReversed, w.mayHaveFailed = !w.isReversed, true
		w.writeInput(0)
		w.thawAfterCopy(i, s)
	}},
	{"kill the submitter as it starts", true, func(w *world, s step) {
		w.enqueuer.Kill()
		w.removeOutputs()
		w.startRun()
		time.Sleep(s.lasts / 8)
		w.enqueuer.Kill()
	}},
	{"empty Redis", true, func(w *world, s step) { testenv.Check(w.t, w.target(s).Client.FlushAll(w.t.Context()).Err()) }},
}

var inputNames = []string{"0.jsonl", "1.jsonl.gz", "a/2.parquet", "a/3.jsonl", "a/b/4.jsonl", "a/b/5.parquet"}

func (w *world) path(name string) string { return filepath.Join(filepath.Dir(w.data.Path), name) }

func span(from, to int) (indexes []int) {
	for i := from; i < to; i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

// part returns the indexes of the grids of one input.
func (w *world) part(file int) []int {
	indexes := span(w.grids*file/len(inputNames), w.grids*(file+1)/len(inputNames))
	if file == 0 && w.isReversed {
		slices.Reverse(indexes)
	}
	return indexes
}

// writeInput replaces a file at once, as an editor does.
func (w *world) writeInput(file int) {
	lines := slices.Collect(bytes.Lines(testenv.Must(os.ReadFile(w.data.Path))))
	var text bytes.Buffer
	for _, i := range w.part(file) {
		text.Write(lines[i])
	}
	name := w.path("data/" + inputNames[file])
	testenv.Check(w.t, cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(w.path("part.jsonl"), text.Bytes(), 0o600)))
	if filepath.Ext(name) == ".jsonl" {
		testenv.Check(w.t, os.Rename(w.path("part.jsonl"), name))
	} else {
		w.start("label", "--redis=", "part.jsonl", "--fields", "grid", "-o", name).Expect(0)
	}
}

// removeOutputs gives the next run work to do.
func (w *world) removeOutputs() {
	for _, name := range inputNames {
		testenv.Check(w.t, os.RemoveAll(w.path("out/"+name)))
	}
}

func (w *world) startRun() {
	w.runs++
	w.enqueuer, w.mayHaveFailed = w.start("label", "data", "--output-dir", "out", "--shared", "--batch", w.currentBatch(), fmt.Sprint("--cache=", w.seed%2 == 0)), false
}

// endRun waits for the command. If that claims success, and no input was replaced under it, it must be right.
func (w *world) endRun() {
	mayFailOver := w.onCluster && w.mayNeedResume()
	if status := w.ends(w.enqueuer); status != 0 && !w.mayHaveFailed && !mayFailOver {
		w.t.Fatalf("label has exited with %d", status)
	} else if status == 0 && !w.mayHaveFailed {
		w.checkOutputs()
	}
}

// keepBusy runs the job anew if it has ended, so that every fault meets work.
func (w *world) keepBusy() {
	if !w.enqueuer.Ended() {
		return
	}
	w.endRun()
	w.removeOutputs()
	w.startRun()
	w.awaitSubmission()
}

func (w *world) awaitSubmission() {
	testenv.Eventually(w.t, "the batch is submitted", func() bool { return w.enqueuer.Ended() || strings.Contains(w.enqueuer.Err.String(), "submitted") })
}

// freezeWriter returns a worker that it has stopped in the middle of a file.
func (w *world) freezeWriter() int {
	isWriting := func(p *testenv.Process) bool {
		return slices.ContainsFunc(testenv.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Process.Pid))), func(fd string) bool {
			name, _ := os.Readlink(fd) // it may have been closed
			return strings.Contains(name, "/.snakeq/tmp/")
		})
	}
	for start := time.Now(); time.Since(start) < stallAfter; time.Sleep(2 * time.Millisecond) {
		w.keepBusy()
		if i := slices.IndexFunc(w.workers, isWriting); i >= 0 {
			if w.workers[i].Signal(syscall.SIGSTOP); isWriting(w.workers[i]) {
				return i
			}
			w.workers[i].Signal(syscall.SIGCONT)
		}
	}
	w.t.Fatalf("no worker writes: %+v\n%s", w.status(), w.dump())
	return -1
}

// thawAfterCopy waits until another worker has copied a task, or the run has ended without the frozen one.
func (w *world) thawAfterCopy(frozen int, s step) {
	copies := func() (n int) {
		for _, p := range w.workers {
			n += strings.Count(p.Err.String(), "sending it again")
		}
		return n
	}
	before := copies()
	if len(w.workers) == 1 {
		w.workers = append(w.workers, w.startWorker())
	}
	testenv.Eventually(w.t, "a task is copied", func() bool { return copies() > before || w.enqueuer.Ended() })
	time.Sleep(s.lasts / 4)
	w.workers[frozen].Signal(syscall.SIGCONT)
}

// playWritten checks that after at most one more run, every output is exact and no temporary file is left.
func (w *world) playWritten() {
	if runtime.GOOS != "linux" {
		testenv.Lack(w.t, "only Linux shows which worker has a file open")
	}
	for file := range inputNames {
		w.writeInput(file)
	}
	w.startRun()
	w.awaitSubmission()
	w.submitLateNeighbour()
	for _, step := range w.steps {
		time.Sleep(step.after / 4)
		w.keepBusy()
		step.strike(w, step)
		w.mayHaveFailed = w.mayHaveFailed || step.needsResume
	}
	w.frozen.Wait()
	w.setLinks(testenv.Faults{})
	w.endRun()

	w.startRun()
	if w.ends(w.enqueuer) != 0 {
		w.t.Fatal("one more run was not enough")
	}
	w.checkOutputs()
	if got := w.status()[0]; got.State != "done" || got.Done != w.grids || got.Total != w.grids || got.FilesDone != len(inputNames) {
		w.t.Errorf("the status is %+v", got)
	}
	w.start("label", "data", "--output-dir", "alone").Expect(0)
	if !maps.Equal(testenv.ReadFolder(w.t, w.path("alone")), testenv.ReadFolder(w.t, w.path("out"))) {
		w.t.Error("the outputs differ from those of one process")
	}
	// The batch of a killed submitter may still be at work.
	testenv.Eventually(w.t, "no temporary file is left", func() bool { return len(testenv.Temporaries(w.path("out"))) == 0 })
}

func (w *world) checkOutputs() {
	for file, name := range inputNames {
		w.checkOutput("out/"+name, w.data, w.part(file))
	}
}

func (w *world) checkOutput(name string, d *testenv.Dataset, indexes []int) {
	rows := testenv.ReadRows(w.t, w.path(name), false)
	if len(rows) != len(indexes) {
		w.t.Fatalf("%s has %d rows, want %d", name, len(rows), len(indexes))
	}
	for i, row := range rows {
		if row.Index = indexes[i]; !d.IsRight(row) {
			w.t.Fatalf("row %d of %s is %+v", i, name, row)
		}
	}
}
