package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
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

// Params are given when a batch is created.
type Params struct {
	Format         Format
	Priority       string
	Paths, NoCache bool
	Input          string        // the options that the grids were read with
	TTL            time.Duration // 0 for ever

	ChunkBytes, ChunkGrids int // by value

	// These are for a batch that names files.
	Bytes    int64  // of all its files
	Unlisted int    // files that the enqueuer skipped
	DataRoot string // the enqueuer's, if it has told
	Slots    int    // how many of its tasks the fleet can hold; the sweeper keeps it up to date

	// These are a shared batch's.
	ShardBytes int64
	KeepWhole  bool // no file is cut
	PageBytes  int
	HasTimes   bool // the stamps in its shards have modification times

	// These are a written batch's.
	Files  int
	Output Output
	// Before counts the files that were done before, and so have no task. It is only for Create: a Batch's counters include it.
	Before *record.Counts
}

// An Output is the folder of a written batch.
type Output struct {
	Path string // under the output root
	Dir  string // where the enqueuer has it
	ID   string // in its mark
}

func (p Params) fields() []any {
	fields := []any{"version", int(cmp.Or(p.Format, ByValue)), "ttl", p.TTL.Milliseconds(), "priority", p.Priority, "paths", p.Paths, "no_cache", p.NoCache, "input", p.Input}
	if !p.Format.NamesFiles() {
		return append(fields, "chunk_bytes", p.ChunkBytes, "chunk_grids", p.ChunkGrids)
	}
	fields = append(fields, "bytes", p.Bytes, "unlisted", p.Unlisted, "data_root", p.DataRoot, "slots", p.Slots)
	if p.Format == Shared {
		return append(fields, "shard_bytes", p.ShardBytes, "keep_whole", p.KeepWhole, "page_bytes", p.PageBytes, "times", p.HasTimes)
	}
	return append(fields,
		"files", p.Files, "output", p.Output.Path, "output_dir", p.Output.Dir, "output_id", p.Output.ID,
		"before", countersOfFiles(p.Before).String(),
	)
}

func parseParams(meta map[string]string) Params {
	return Params{
		Format: Format(number(meta["version"])), Priority: meta["priority"], Input: meta["input"],
		Paths: meta["paths"] == "1", NoCache: meta["no_cache"] == "1",
		TTL:        time.Duration(redisconn.Number(meta["ttl"])) * time.Millisecond,
		ChunkBytes: number(meta["chunk_bytes"]), ChunkGrids: number(meta["chunk_grids"]),
		ShardBytes: redisconn.Number(meta["shard_bytes"]), KeepWhole: meta["keep_whole"] == "1", HasTimes: meta["times"] == "1",
		PageBytes: number(meta["page_bytes"]), Bytes: redisconn.Number(meta["bytes"]), Unlisted: number(meta["unlisted"]),
		DataRoot: meta["data_root"], Slots: number(meta["slots"]), Files: number(meta["files"]), Output: Output{meta["output"], meta["output_dir"], meta["output_id"]},
	}
}

// isKnown reports whether the parameters are those of a format of this release.
func (p Params) isKnown() bool {
	return p.Format == ByValue || p.Format == Shared && p.ShardBytes > 0 || p.Format == Written && p.Output.ID != ""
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
	Narrow                       int // grids without a free 2x2 block
	CacheFailed, CacheFull       int // grids for which the cache failed, or had no room
	Mismatched, Compared         int // grids whose answer differs from the expected one, and those that a worker has looked at for that
	Outcomes                     map[solver.Outcome]int
	Rotations                    map[int]int    // solved grids, by the least rotations of their bucket
	Failures                     map[int]string // by chunk
	// Damage says how the record disagrees with itself, or why it cannot be read.
	Damage string

	// These are for a batch that names files.
	BytesDone int64
	FilesDone int // only of a written one
	Skipped   int // files
	Notes     input.Notes
	// RootsDiffer means that this is the cause of the latest failure, which a retry would meet again.
	RootsDiffer bool

	// These are a shared batch's.
	// HasOwnWorker means that a worker takes its tasks out of their queues, to do them itself.
	HasOwnWorker bool
	Commits      int    // of pages; it only grows
	DrainedTo    PageID // the page that its reader needs next, if it is Drained

	lastBeat, touched time.Time
}

// Ended reports whether the batch will never change again.
func (b *Batch) Ended() bool { return b.State == Done || b.State == Cancelled }

// Open returns how many chunks are admitted but not committed.
func (b *Batch) Open() int { return b.Chunks - b.Committed }

// Runnable reports whether the batch has work for a worker.
func (b *Batch) Runnable() bool { return !b.Ended() && b.Open() > len(b.Failures) }

// Rank is lower for a higher priority.
func (b *Batch) Rank() int { return slices.Index(queue.Priorities, b.Priority) }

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
		if i == maxNamedFailures || i == 1 && b.RootsDiffer {
			parts = append(parts, fmt.Sprintf("and %d more", len(b.Failures)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("chunk %d: %s", chunk, b.Failures[chunk]))
	}
	return strings.Join(parts, "; ")
}

func parseBatch(name string, meta map[string]string, now time.Time, silence time.Duration) *Batch {
	count := func(field string) int { return number(meta[field]) }
	for field, n := range parseCounters(meta["before"]) {
		meta[field] = strconv.Itoa(count(field) + n)
	}
	b := &Batch{
		Ref:    Ref{name, meta["generation"]},
		Params: parseParams(meta),
		Now:    now, Created: millis(meta["created"]), Finished: millis(meta["finished"]), touched: millis(meta["touched"]),
		Sealed: meta["sealed"] != "", Drained: meta["drained"] != "", HasOwnWorker: meta["own_worker"] != "",
		Chunks: count("chunks"), Sent: count("sent"), Committed: count("committed"),
		Total: count("total"), Done: count("done"), Cached: count("cached"), Invalid: count("invalid"),
		CacheFailed: count("cache_failed"), CacheFull: count("cache_full"), Mismatched: count("mismatched"), Compared: count("compared"),
		DrainedTo: parsePageID(meta["drained"], " "), Commits: count("commits"),
		BytesDone: redisconn.Number(meta["bytes_done"]), Skipped: count("unlisted") + count("skipped"),
		Narrow: count("narrow"), FilesDone: count("files_done"), RootsDiffer: meta["roots_differ"] == "1",
		Outcomes: map[solver.Outcome]int{}, Rotations: map[int]int{}, Failures: map[int]string{},
	}
	notes := notesByKind(&b.Notes)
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
		default:
			if names := notes[kind]; names != nil {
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
