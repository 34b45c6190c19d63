package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/solver"
)

// A State is where a batch is in its life.
type State string

// The states of a batch.
const (
	Submitting  State = "submitting"
	Interrupted State = "interrupted"
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Unreadable  State = "unreadable" // only in lists
)

// A Batch is a snapshot of a batch's record.
type Batch struct {
	Ref
	Params
	State             State
	Now               time.Time // Redis's clock at the snapshot
	Created, Finished time.Time
	Sealed            bool

	Tasks, Closed int   // admitted so far, and those of them that are done
	Waiting, Sent int   // tasks in those states
	Backlog       int64 // bytes in Redis of the open tasks' input
	Owed          int64 // bytes of the rows that it will become, where that is known
	Commits       int   // it only grows
	Pages         int   // that have been stored

	Drained   bool   // a reader frees its rows
	DrainedTo PageID // the page that this reader needs next

	Total, Done, Cached, Invalid int // grids
	Narrow                       int // grids without a free 2x2 block
	CacheFailed, CacheFull       int // grids for which the cache failed, or had no room
	Mismatched                   int // grids whose answer differs from the expected one
	Outcomes                     map[solver.Outcome]int
	Rotations                    map[int]int // solved grids, by the least rotations of their bucket

	BytesDone          int64
	FilesDone, Skipped int
	Notes              input.Notes

	Failures map[int]string // by task
	Declined map[int]string // why workers have left some tasks to the batch's own
	// Halted means that a failure would meet every task, so no more are sent.
	Halted bool
	// RootsDiffer means that this is the cause of the latest failure, which a retry would meet again.
	RootsDiffer bool
	// Damage says how the record disagrees with itself, or why it cannot be read.
	Damage string

	lastBeat, touched time.Time
}

// Ended reports whether the batch will never change again.
func (b *Batch) Ended() bool { return b.State == Done || b.State == Cancelled }

// Open returns how many tasks are admitted but not closed.
func (b *Batch) Open() int { return b.Tasks - b.Closed }

// Runnable reports whether the batch has work for a worker.
func (b *Batch) Runnable() bool {
	if b.Halted && b.Sent == 0 {
		return false
	}
	if b.State == Interrupted && b.Open() <= len(b.Declined) {
		return false
	}
	return !b.Ended() && b.Open() > len(b.Failures)
}

// NeedsRoom reports whether each page of the batch has to find its room in Redis, since none was reserved for it.
func (b *Batch) NeedsRoom() bool { return b.PageBytes > 0 }

// minResumeTime is how long an interrupted batch is kept at least.
const minResumeTime = 24 * time.Hour

// Abandoned reports whether an interrupted batch without tasks for a worker has waited long enough for its resume.
func (b *Batch) Abandoned() bool {
	return b.State == Interrupted && b.Open() <= len(b.Declined) && b.TTL > 0 && !b.touched.IsZero() &&
		b.Now.Sub(b.touched) > max(b.TTL, minResumeTime)
}

const maxNamedFailures = 5

// Problem says what is wrong with a batch that is failed or unreadable.
func (b *Batch) Problem() string {
	if b.State != Failed && b.State != Unreadable {
		return ""
	}
	var parts []string
	if b.Damage != "" {
		parts = append(parts, b.Damage)
	}
	for i, task := range slices.Sorted(maps.Keys(b.Failures)) {
		if i == maxNamedFailures || i == 1 && b.Halted {
			parts = append(parts, fmt.Sprintf("and %d more", len(b.Failures)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("task %d: %s", task, b.Failures[task]))
	}
	return strings.Join(parts, "; ")
}

func parseBatch(name string, meta map[string]string, now time.Time, silence time.Duration) *Batch {
	count := func(field string) int { return number(meta[field]) }
	for field, n := range parseCounters(meta["before"]) {
		meta[field] = strconv.Itoa(count(field) + n)
	}
	b := &Batch{
		Ref:    Ref{name, meta["gen"]},
		Params: parseParams(meta),
		Now:    now, Created: millis(meta["created"]), Finished: millis(meta["finished"]), touched: millis(meta["touched"]),
		Sealed: meta["sealed"] != "", Tasks: count("tasks"), Closed: count("closed"), Commits: count("commits"), Pages: count("pages"),
		Drained: meta["drained"] != "", DrainedTo: parsePageID(meta["drained"], " "),
		Total: count("total"), Done: count("done"), Cached: count("cached"), Invalid: count("invalid"), Narrow: count("narrow"),
		CacheFailed: count("cache_failed"), CacheFull: count("cache_full"), Mismatched: count("mismatched"),
		BytesDone: redisconn.Number(meta["bytes_done"]), FilesDone: count("files_done"), Skipped: count("unlisted") + count("skipped"),
		Halted: meta["halted"] != "", RootsDiffer: meta["roots_differ"] == "1",
		Outcomes: map[solver.Outcome]int{}, Rotations: map[int]int{}, Failures: map[int]string{}, Declined: map[int]string{},
	}
	notes := notesBySort(&b.Notes)
	for field, value := range meta {
		switch sort, which, _ := strings.Cut(field, ":"); sort {
		case "outcome":
			b.Outcomes[solver.Outcome(which)] = number(value)
		case "rotations":
			if number(value) > 0 {
				b.Rotations[number(which)] = number(value)
			}
		case "failed":
			b.Failures[number(which)] = value
		case "declined":
			b.Declined[number(which)] = value
		case "beat":
			if beat := millis(value); beat.After(b.lastBeat) {
				b.lastBeat = beat
			}
		default:
			if names := notes[sort]; names != nil {
				input.AddName(names, which)
			}
		}
	}
	switch {
	case meta["cancelled"] != "":
		b.State = Cancelled
	case b.Sealed && b.Open() == 0:
		b.State = Done
	case len(b.Failures) > 0:
		b.State = Failed
	case b.Sealed:
		b.State = Running
	case now.Sub(b.lastBeat) < silence:
		b.State = Submitting
	default:
		b.State = Interrupted
	}
	if b.Open() > 0 && !b.Ended() {
		b.Backlog, b.Owed = redisconn.Number(meta["backlog"]), redisconn.Number(meta["owed"])
	}
	return b
}

// millis returns the zero time for a field that is absent.
func millis(field string) time.Time {
	if field == "" {
		return time.Time{}
	}
	return time.UnixMilli(redisconn.Number(field))
}
