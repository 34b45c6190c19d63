//go:build unix && full

package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/snakeq/snakeq/test/testenv"
)

// A neighbour is someone else's batch, which shares the fleet with the schedule's job and meets the same faults.
type neighbour struct {
	name     string
	kind     kind
	priority string
}

// late is the neighbour that is submitted as the faults begin. The others come before the job.
const late = 2

// newNeighbours has one that takes turns with the job, and two of any kind and priority.
func newNeighbours(rng *rand.Rand) []neighbour {
	all := []neighbour{{name: "equal", kind: shared, priority: "normal"}, {name: "early"}, late: {name: "late"}}
	for i := 1; i < len(all); i++ {
		all[i].kind, all[i].priority = []kind{byValue, shared, written}[rng.IntN(3)], []string{"high", "normal", "low"}[rng.IntN(3)]
	}
	return all
}

func (w *world) submitNeighbour(n neighbour) *testenv.Process {
	command := map[kind]string{byValue: "enqueue", shared: "enqueue --shared --split 150KB", written: "label --shared --detach --output-dir " + n.name}[n.kind]
	return w.start(strings.Fields(fmt.Sprintf("%s --batch %s --priority %s theirs.jsonl", command, n.name, n.priority))...)
}

func (w *world) submitEarlyNeighbours() {
	w.theirs = testenv.NewDataset(w.t, "theirs.jsonl", 8000, 8, w.seed+1<<32)
	testenv.Check(w.t, os.Rename(w.theirs.Path, w.path("theirs.jsonl")))
	for _, n := range w.neighbours[:late] {
		w.submitNeighbour(n).Expect(0)
	}
}

func (w *world) submitLateNeighbour() { w.latecomer = w.submitNeighbour(w.neighbours[late]) }

// checkNeighbours is for when the faults are over.
func (w *world) checkNeighbours() {
	startedInOutage := w.ends(w.latecomer) != 0
	for i, n := range w.neighbours {
		mayNeedResume := w.mayNeedResume() || i == late && startedInOutage
		for resumes := 0; !w.hasAllRows(n); resumes++ {
			if resumes == maxResumes || !mayNeedResume {
				w.t.Fatalf("the batch %s is not whole after %d resumes", n.name, resumes)
			}
			w.ends(w.submitNeighbour(n))
		}
	}
}

func (w *world) hasAllRows(n neighbour) bool {
	if w.ends(w.start("wait", n.name)) != 0 {
		return false
	}
	if n.kind == written {
		w.checkOutput(n.name+"/theirs.jsonl", w.theirs, span(0, len(w.theirs.Moves)))
		return true
	}
	reader := w.start("results", n.name)
	if w.ends(reader) == 0 {
		w.theirs.Verify(w.t, strings.NewReader(reader.Out.String()))
	}
	return reader.Status() == 0
}
