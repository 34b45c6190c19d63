//go:build unix && full

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// A schedule is all that a seed decides. When its faults strike within the work is up to the machine.
type schedule struct {
	seed          uint64
	grids         int
	workers       int
	slots         int
	maxMemory     string
	delay         time.Duration // of the link, which makes the batch last through its faults
	kind          kind
	shared, drain bool
	output        string // the file of a draining reader
	onCluster     bool
	steps         []step
	neighbours    []neighbour
}

// A kind is the job that a schedule does.
type kind string

const (
	byValue  kind = "value"   // enqueue, and results
	shared   kind = "shared"  // the same, with --shared
	chosen   kind = "chosen"  // the same, where enqueue chooses to share and stays with its batch
	drained  kind = "drained" // either, with readers that drain into files and are interrupted
	labelled kind = "label"   // label, through Redis
	written  kind = "written" // label --output-dir --shared
)

var kinds = []kind{byValue, shared, chosen, drained, labelled, written}

// A step is one fault, after a pause.
type step struct {
	fault
	after time.Duration
	lasts time.Duration
	share float64 // which worker, how much of a file: whatever else the fault must choose
}

func newSchedule(seed uint64, kind kind, onCluster bool) schedule {
	faults := slices.Concat(processFaults, singleFaults, serverFaults)
	if onCluster {
		faults = slices.Concat(processFaults, clusterFaults, serverFaults)
	}
	switch kind {
	case drained: // rows that a reader has freed cannot be read again after a resume
		faults = slices.DeleteFunc(faults, func(f fault) bool { return f.needsResume })
		faults = slices.Concat(faults, readerFaults, readerFaults)
	case chosen:
		faults = append(faults, otherFiles, otherFiles)
	case labelled:
		faults = append(faults, deleteTask, deleteTask)
	case written:
		faults = slices.Concat(faults, writtenFaults, writtenFaults)
	}
	rng := rand.New(rand.NewPCG(seed, 1210))
	within := func(most time.Duration) time.Duration {
		return time.Duration(rng.Int64N(int64(most))).Round(time.Millisecond)
	}
	s := schedule{
		seed: seed, grids: 30_000 + rng.IntN(30_000), workers: 1 + rng.IntN(3), slots: 1 + rng.IntN(2),
		maxMemory: []string{"0", "48mb"}[rng.IntN(2)], delay: 10*time.Millisecond + within(15*time.Millisecond),
	}
	for range 2 + rng.IntN(4) {
		s.steps = append(s.steps, step{
			fault: faults[rng.IntN(len(faults))], after: within(300 * time.Millisecond),
			lasts: within(10 * testenv.QuickBeat), share: rng.Float64(),
		})
	}
	s.kind, s.shared, s.onCluster = kind, kind == shared || kind == chosen, onCluster
	s.drain = s.shared && !s.mayNeedResume() && rng.IntN(2) == 0
	if kind == drained {
		s.shared, s.drain, s.output = rng.IntN(2) == 0, true, "rows"+[]string{".jsonl", ".jsonl.gz", ".jsonl.zst", ".parquet"}[rng.IntN(4)]
		s.steps = append([]step{{fault: readerFaults[rng.IntN(len(readerFaults))], after: within(100 * time.Millisecond)}}, s.steps...)
	}
	if s.drain && s.shared {
		s.grids, s.maxMemory = 5*s.grids, "12mb"
	}
	s.neighbours = newNeighbours(rng)
	return s
}

func (s schedule) mayNeedResume() bool {
	return slices.ContainsFunc(s.steps, func(s step) bool { return s.needsResume })
}

func (s schedule) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d grids, %d workers of %d slots, maxmemory %s, %v away, shared: %v, drained: %v %s",
		s.grids, s.workers, s.slots, s.maxMemory, s.delay, s.shared, s.drain, s.output)
	fmt.Fprintf(&text, "\nbeside %v", s.neighbours)
	for _, step := range s.steps {
		fmt.Fprintf(&text, "\nafter %v: %s (%v, %.2f)", step.after, step.name, step.lasts, step.share)
	}
	return text.String()
}
