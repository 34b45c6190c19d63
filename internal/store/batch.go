package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// The states of a batch.
const (
	Submitting  = "submitting"
	Interrupted = "interrupted"
	Running     = "running"
	Done        = "done"
	Failed      = "failed"
	Cancelled   = "cancelled"
)

// Silence is how long an enqueuer may be silent before its batch is interrupted.
const Silence = 30 * time.Second

// Sets of "<name> <generation>". A generation that has left one never returns,
// so pruning cannot race with a new batch of the same name.
const (
	allBatches        = prefix + "batches"
	unfinishedBatches = prefix + "unfinished"
)

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// ValidName checks a batch's name, which goes into keys and task IDs as it is.
func ValidName(name string) bool { return len(name) <= 64 && nameSyntax.MatchString(name) }

// A Ref names one life of a batch.
type Ref struct{ Name, Generation string }

func (r Ref) member() string { return r.Name + " " + r.Generation }
func (r Ref) meta() string   { return prefix + "batch:{" + r.Name + "}" }

func (r Ref) key(part string) string { return r.meta() + ":" + r.Generation + ":" + part }

func (r Ref) chunk(number int) string { return r.key("chunk:" + strconv.Itoa(number)) }

// Params are fixed when a batch is created.
type Params struct {
	Priority               string
	Paths                  bool
	Input                  string // the options that the grids were read with
	ChunkBytes, ChunkGrids int
}

// A Batch is a snapshot of a ledger.
type Batch struct {
	Ref
	Params
	State             string
	Now               time.Time // Redis's clock at the snapshot
	Created, Finished time.Time
	Sealed            bool

	Chunks    int   // admitted
	Sent      int   // every chunk below this has had a task
	Committed int   // chunks
	Backlog   int64 // bytes of the chunks that are not committed

	Total, Done, Cached, Invalid int // grids
	Outcomes                     map[solver.Outcome]int
	Rotations                    map[int]int    // solved grids, by the least rotations of their bucket
	Failures                     map[int]string // by chunk

	lastBeat time.Time
}

// Ended reports whether the batch will never change again.
func (b *Batch) Ended() bool { return b.State == Done || b.State == Cancelled }

// Problem names the failed chunks of a failed batch.
func (b *Batch) Problem() string {
	if b.State != Failed {
		return ""
	}
	var parts []string
	for i, chunk := range slices.Sorted(maps.Keys(b.Failures)) {
		if i == 5 {
			parts = append(parts, fmt.Sprintf("and %d more", len(b.Failures)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("chunk %d: %s", chunk, b.Failures[chunk]))
	}
	return strings.Join(parts, "; ")
}

// Batch reads one batch.
func (s *Store) Batch(ctx context.Context, name string) (*Batch, error) {
	if !ValidName(name) {
		return nil, ErrUnknown
	}
	return s.Reread(ctx, Ref{Name: name})
}

// Reread reads a batch, which is unknown if it is of another generation.
func (s *Store) Reread(ctx context.Context, ref Ref) (*Batch, error) {
	batches, err := s.read(ctx, []Ref{ref})
	if err != nil {
		return nil, err
	} else if batches[0] == nil {
		return nil, ErrUnknown
	}
	return batches[0], nil
}

// Batches reads every batch, oldest first.
func (s *Store) Batches(ctx context.Context) ([]*Batch, error) {
	return s.list(ctx, allBatches, func(*Batch) bool { return true })
}

// Unfinished reads the batches that have not ended, oldest first.
func (s *Store) Unfinished(ctx context.Context) ([]*Batch, error) {
	return s.list(ctx, unfinishedBatches, func(b *Batch) bool { return !b.Ended() })
}

func (s *Store) list(ctx context.Context, set string, belongs func(*Batch) bool) ([]*Batch, error) {
	members, err := s.rdb.SMembers(ctx, set).Result()
	if err != nil || len(members) == 0 {
		return nil, err
	}
	refs := make([]Ref, len(members))
	for i, member := range members {
		refs[i].Name, refs[i].Generation, _ = strings.Cut(member, " ")
	}
	read, err := s.read(ctx, refs)
	if err != nil {
		return nil, err
	}
	var batches []*Batch
	var stale []string
	for i, b := range read {
		if b != nil && belongs(b) {
			batches = append(batches, b)
		} else {
			stale = append(stale, members[i])
		}
	}
	if len(stale) > 0 {
		s.rdb.SRem(ctx, set, stale) // a reader who may not write leaves this to others
	}
	slices.SortFunc(batches, func(a, b *Batch) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return batches, nil
}

// read returns nil in place of an unknown batch. A Ref without a generation matches any.
func (s *Store) read(ctx context.Context, refs []Ref) ([]*Batch, error) {
	pipe := s.rdb.Pipeline()
	metas := make([]*redis.MapStringStringCmd, len(refs))
	for i, ref := range refs {
		metas[i] = pipe.HGetAll(ctx, ref.meta())
	}
	now := pipe.Time(ctx)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	batches := make([]*Batch, len(refs))
	for i, ref := range refs {
		meta := metas[i].Val()
		if meta["generation"] == "" || ref.Generation != "" && ref.Generation != meta["generation"] {
			continue
		} else if meta["version"] != "1" {
			return nil, refusal(fmt.Sprintf("cannot read batch %s: %v", ref.Name, task.ErrNewer))
		}
		b := parseBatch(ref.Name, meta, now.Val())
		if b.State == Interrupted && !b.lastBeat.IsZero() && s.justStarted(ctx) {
			b.State = Submitting
		}
		batches[i] = b
	}
	return batches, nil
}

// justStarted reports whether Redis has been up too briefly to blame an enqueuer for its silence.
func (s *Store) justStarted(ctx context.Context) bool {
	info, err := s.info(ctx, "server")
	return err == nil && time.Duration(number(info["uptime_in_seconds"]))*time.Second < Silence
}

func parseBatch(name string, meta map[string]string, now time.Time) *Batch {
	count := func(field string) int { return int(number(meta[field])) }
	b := &Batch{
		Ref:    Ref{name, meta["generation"]},
		Params: Params{meta["priority"], meta["paths"] == "1", meta["input"], count("chunk_bytes"), count("chunk_grids")},
		Now:    now, Created: time.UnixMilli(number(meta["created"])), Sealed: meta["sealed"] != "",
		Chunks: count("chunks"), Sent: count("sent"), Committed: count("committed"), Backlog: number(meta["backlog"]),
		Total: count("total"), Done: count("done"), Cached: count("cached"), Invalid: count("invalid"),
		Outcomes: map[solver.Outcome]int{}, Rotations: map[int]int{}, Failures: map[int]string{},
	}
	for field, value := range meta {
		switch kind, which, _ := strings.Cut(field, ":"); kind {
		case "finished":
			b.Finished = time.UnixMilli(number(value))
		case "outcome":
			b.Outcomes[solver.Outcome(which)] = int(number(value))
		case "rotations":
			b.Rotations[int(number(which))] = int(number(value))
		case "failed":
			b.Failures[int(number(which))] = value
		case "beat":
			if beat := time.UnixMilli(number(value)); beat.After(b.lastBeat) {
				b.lastBeat = beat
			}
		}
	}
	switch {
	case meta["cancelled"] != "":
		b.State, b.Backlog = Cancelled, 0
	case b.Sealed && b.Committed == b.Chunks:
		b.State = Done
	case len(b.Failures) > 0:
		b.State = Failed
	case b.Sealed:
		b.State = Running
	case now.Sub(b.lastBeat) < Silence:
		b.State = Submitting
	default:
		b.State = Interrupted
	}
	return b
}
