package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
)

// Batch reads one batch.
func (l *Ledger) Batch(ctx context.Context, name string) (*Batch, error) {
	if !ValidName(name) {
		return nil, ErrUnknown
	}
	ref := Ref{Name: name}
	generation, err := l.conn.HGet(ctx, ref.meta(), "generation").Result()
	if err != nil && !errors.Is(err, redis.Nil) && !isWrongType(err) {
		return nil, err
	}
	ref.Generation = generation
	return l.Reread(ctx, ref)
}

// Reread reads a batch, which is unknown if it is of another generation.
func (l *Ledger) Reread(ctx context.Context, ref Ref) (*Batch, error) {
	batches, err := l.read(ctx, []Ref{ref})
	switch {
	case err != nil:
		return nil, err
	case batches[0] == nil:
		return nil, ErrUnknown
	case batches[0].State == Unreadable:
		return nil, fmt.Errorf("%w: %s", ErrUnreadable, batches[0].Damage)
	}
	return batches[0], nil
}

// Batches reads every batch, oldest first. One that cannot be read is listed as Unreadable.
func (l *Ledger) Batches(ctx context.Context) ([]*Batch, error) {
	return l.list(ctx, allBatches, func(*Batch) bool { return true })
}

// Unfinished is Batches without those that have ended.
func (l *Ledger) Unfinished(ctx context.Context) ([]*Batch, error) {
	return l.list(ctx, unfinishedBatches, func(b *Batch) bool { return !b.Ended() })
}

func (l *Ledger) list(ctx context.Context, set string, belongs func(*Batch) bool) ([]*Batch, error) {
	members, err := l.conn.SMembers(ctx, set).Result()
	if err != nil || len(members) == 0 {
		return nil, err
	}
	refs := make([]Ref, len(members))
	for i, member := range members {
		refs[i].Name, refs[i].Generation, _ = strings.Cut(member, " ")
	}
	read, err := l.read(ctx, refs)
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
		l.conn.SRem(ctx, set, stale) // a reader who may not write leaves this to others
	}
	slices.SortFunc(batches, func(a, b *Batch) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return batches, nil
}

// enlist puts a batch in the lists.
func enlist(ctx context.Context, pipe redis.Pipeliner, b *Batch) {
	pipe.SAdd(ctx, allBatches, b.member())
	pipe.SAdd(ctx, unfinishedBatches, b.member())
}

// A snapshot is the commands that read one batch. They are no transaction, which a full
// Redis would refuse; the sizes count only if the counters are the same before and after.
type snapshot struct {
	meta          *redis.MapStringStringCmd
	open, digests *redis.IntCmd
	after         *redis.SliceCmd
}

var changingFields = []string{"generation", "chunks", "committed"}

// read returns nil in place of an unknown batch.
func (l *Ledger) read(ctx context.Context, refs []Ref) ([]*Batch, error) {
	pipe := l.conn.Pipeline()
	snapshots := make([]snapshot, len(refs))
	for i, ref := range refs {
		snapshots[i] = snapshot{
			meta: pipe.HGetAll(ctx, ref.meta()), open: pipe.HLen(ctx, ref.key("open")),
			digests: pipe.HLen(ctx, ref.key("digests")), after: pipe.HMGet(ctx, ref.meta(), changingFields...),
		}
	}
	now := pipe.Time(ctx)
	if _, err := pipe.Exec(ctx); err != nil && (!isWrongType(err) || now.Err() != nil) {
		return nil, err
	}
	batches := make([]*Batch, len(refs))
	for i, ref := range refs {
		b := snapshots[i].batch(ref, now.Val(), l.conn.Timings.Silence)
		if b != nil && b.State == Interrupted && !b.lastBeat.IsZero() && l.justStarted(ctx) {
			b.State = Submitting
		}
		batches[i] = b
	}
	return batches, nil
}

func (s snapshot) batch(ref Ref, now time.Time, silence time.Duration) *Batch {
	meta := s.meta.Val()
	unreadable := func(why string) *Batch {
		return &Batch{Ref: ref, State: Unreadable, Now: now, Created: millis(meta["created"]), Damage: why}
	}
	damaged := fmt.Sprintf(`its record is damaged; "snakeq rm %s" removes it`, ref.Name)
	switch generation := meta["generation"]; {
	case errors.Join(s.meta.Err(), s.open.Err(), s.digests.Err()) != nil:
		return unreadable(damaged)
	case len(meta) == 0, generation != "" && generation != ref.Generation:
		return nil
	case meta["version"] != "1" && meta["version"] != "":
		return unreadable(fmt.Sprintf("%v (version %.20s)", task.ErrNewer, meta["version"]))
	case meta["version"] == "" || generation == "":
		return unreadable(damaged)
	}
	b := parseBatch(ref.Name, meta, now, silence)
	if b.State != Cancelled && s.isSteady() {
		b.checkAgainst(int(s.open.Val()), int(s.digests.Val()))
	}
	return b
}

func (s snapshot) isSteady() bool {
	for i, value := range s.after.Val() {
		if text, _ := value.(string); text != s.meta.Val()[changingFields[i]] {
			return false
		}
	}
	return s.after.Err() == nil
}

// justStarted reports whether Redis has been up too briefly to blame an enqueuer for its silence.
func (l *Ledger) justStarted(ctx context.Context) bool {
	uptime, known := l.conn.Uptime(ctx)
	return known && uptime < l.conn.Timings.Silence
}

func isWrongType(err error) bool { return strings.Contains(err.Error(), "WRONGTYPE ") }
