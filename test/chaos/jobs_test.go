//go:build unix && full

package chaos

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/test/testenv"
)

func (w *world) startReader() {
	w.readers = append(w.readers, w.start("results", "--wait", "--drain", batch, "-o", w.output))
}

func (w *world) lastReader() *testenv.Process { return w.readers[len(w.readers)-1] }

func (w *world) replaceReader(signal syscall.Signal) {
	_ = w.lastReader().Process.Signal(signal) // it may have ended
	w.ends(w.lastReader())
	w.startReader()
}

// playDrained checks that every row ends in a visible file that a reader has named.
func (w *world) playDrained() {
	w.enqueuer = w.enqueue()
	testenv.Eventually(w.t, "the batch exists", func() bool { return w.enqueuer.Out.String() != "" })
	w.startReader()
	testenv.Eventually(w.t, "rows are drained", func() bool { return strings.Contains(w.lastReader().Err.String(), "drained rows wait in") })
	w.strikeAll()
	w.ends(w.lastReader())
	w.startReader() // the one before may have begun during an outage
	w.ends(w.lastReader())
	if w.ends(w.enqueuer) != 0 {
		w.t.Fatal("the enqueuer has failed")
	}
	var logs strings.Builder
	for _, reader := range w.readers {
		logs.WriteString(reader.Err.String())
	}
	seen := map[int]bool{}
	for _, name := range testenv.Must(filepath.Glob(filepath.Join(filepath.Dir(w.data.Path), "rows*"))) {
		for _, row := range testenv.ReadRows(w.t, name, true) {
			if !w.data.IsRight(row) {
				w.t.Fatalf("%s has the row %+v", name, row)
			}
			seen[row.Index] = seen[row.Index] || strings.Contains(logs.String(), filepath.Base(name))
		}
	}
	for index := range w.grids {
		if !seen[index] {
			w.t.Fatalf("row %d is in no file that was named", index)
		}
	}
}

// playLabel checks that each record has the answer to its own grid, and that none comes after a gap.
func (w *world) playLabel() {
	label := func() *testenv.Process {
		return w.start("label", "--backlog", "100KB", "--concurrency", "1", w.data.Path)
	}
	w.enqueuer = label()
	testenv.Eventually(w.t, "records are printed", func() bool { return w.enqueuer.Out.String() != "" })
	w.strikeAll()
	for tries := 0; ; tries++ {
		status, records := w.ends(w.enqueuer), 0
		for line := range strings.Lines(w.enqueuer.Out.String()) {
			var rec struct {
				testenv.Row
				Grid [][]int
			}
			if err := json.Unmarshal([]byte(line), &rec); err != nil && status < 0 {
				break // it was killed in the middle of a line
			}
			if rec.Index = records; !w.data.IsRight(rec.Row) || testenv.Must(grid.FromCells(rec.Grid)).Hash() != w.data.Hashes[records] {
				w.t.Fatalf("record %d is %s", records, line)
			}
			records++
		}
		if status == 0 && records == w.grids {
			return
		}
		if status == 0 || !w.mayNeedResume() || tries == maxResumes {
			w.t.Fatalf("label has exited with %d, after %d records", status, records)
		}
		w.enqueuer = label()
	}
}
