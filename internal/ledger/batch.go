package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/task"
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

// Params are fixed when a batch is created.
type Params struct {
	Priority               string
	Paths                  bool
	Input                  string // the options that the grids were read with
	ChunkBytes, ChunkGrids int
	TTL                    time.Duration // 0 for ever
}

func (p Params) fields() []any {
	return []any{
		"version", 1, "ttl", p.TTL.Milliseconds(), "priority", p.Priority, "paths", p.Paths, "input", p.Input,
		"chunk_bytes", p.ChunkBytes, "chunk_grids", p.ChunkGrids,
	}
}

// A Batch is a snapshot of a batch's record.
type Batch struct {
	Ref
	Params
	State             State
	Now               time.Time // Redis's clock at the snapshot
	Created, Finished time.Time
	Sealed            bool
	Drained           bool // a reader frees its rows

	Chunks    int   // admitted
	Sent      int   // every chunk below this has had a task
	Committed int   // chunks
	Backlog   int64 // bytes of the chunks that are not committed
	Owed      int64 // bytes of the rows that they will become

	Total, Done, Cached, Invalid int // grids
	CacheFailed, CacheFull       int // grids for which the cache failed, or had no room
	Outcomes                     map[solver.Outcome]int
	Rotations                    map[int]int    // solved grids, by the least rotations of their bucket
	Failures                     map[int]string // by chunk
	// Damage says how the record disagrees with itself, or why it cannot be read.
	Damage string

	lastBeat, touched time.Time
}

// Ended reports whether the batch will never change again.
func (b *Batch) Ended() bool { return b.State == Done || b.State == Cancelled }

// Open returns how many chunks are admitted but not committed.
func (b *Batch) Open() int { return b.Chunks - b.Committed }

// Runnable reports whether the batch has work for a worker.
func (b *Batch) Runnable() bool { return !b.Ended() && b.Open() > len(b.Failures) }

// minResumeTime is how long an interrupted batch is kept at least.
const minResumeTime = 24 * time.Hour

// Abandoned reports whether an interrupted batch without tasks has waited long enough for its resume.
func (b *Batch) Abandoned() bool {
	return b.State == Interrupted && b.Open() == 0 && b.TTL > 0 && !b.touched.IsZero() &&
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
	for i, chunk := range slices.Sorted(maps.Keys(b.Failures)) {
		if i == maxNamedFailures {
			parts = append(parts, fmt.Sprintf("and %d more", len(b.Failures)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("chunk %d: %s", chunk, b.Failures[chunk]))
	}
	return strings.Join(parts, "; ")
}

func parseBatch(name string, meta map[string]string, now time.Time, silence time.Duration) *Batch {
	count := func(field string) int { return number(meta[field]) }
	b := &Batch{
		Ref: Ref{name, meta["generation"]},
		Params: Params{
			Priority: meta["priority"], Paths: meta["paths"] == "1", Input: meta["input"],
			ChunkBytes: count("chunk_bytes"), ChunkGrids: count("chunk_grids"),
			TTL: time.Duration(redisconn.Number(meta["ttl"])) * time.Millisecond,
		},
		Now: now, Created: millis(meta["created"]), Finished: millis(meta["finished"]), touched: millis(meta["touched"]),
		Sealed: meta["sealed"] != "", Drained: meta["drained"] != "",
		Chunks: count("chunks"), Sent: count("sent"), Committed: count("committed"),
		Total: count("total"), Done: count("done"), Cached: count("cached"), Invalid: count("invalid"),
		CacheFailed: count("cache_failed"), CacheFull: count("cache_full"),
		Outcomes: map[solver.Outcome]int{}, Rotations: map[int]int{}, Failures: map[int]string{},
	}
	for field, value := range meta {
		switch kind, which, _ := strings.Cut(field, ":"); kind {
		case "outcome":
			b.Outcomes[solver.Outcome(which)] = number(value)
		case "rotations":
			if number(value) > 0 {
				b.Rotations[number(which)] = number(value)
			}
		case "failed":
			b.Failures[number(which)] = value
		case "beat":
			if beat := millis(value); beat.After(b.lastBeat) {
				b.lastBeat = beat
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
		b.Backlog = redisconn.Number(meta["backlog"])
		// An enqueuer of the first release does not count what its chunks are owed.
		b.Owed = max(redisconn.Number(meta["owed"]), int64(b.Total-b.Done)*task.AnswerSize)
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
