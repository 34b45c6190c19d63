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

	"github.com/snakeq/snakeq/internal/redisconn"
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
	return l.list(ctx, allBatches, Formats)
}

// Unfinished is Batches without those that have ended, and only of some formats.
func (l *Ledger) Unfinished(ctx context.Context, formats ...Format) ([]*Batch, error) {
	return l.list(ctx, unfinishedBatches, formats)
}

func (l *Ledger) list(ctx context.Context, set string, formats []Format) ([]*Batch, error) {
	refs, keys, err := l.members(ctx, set, formats)
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	read, err := l.read(ctx, refs)
	if err != nil {
		return nil, err
	}
	var batches []*Batch
	pruning := l.conn.Pipeline()
	for i, b := range read {
		if b == nil || set == unfinishedBatches && b.Ended() {
			pruning.SRem(ctx, keys[i], refs[i].member())
		} else {
			batches = append(batches, b)
		}
	}
	_, _ = pruning.Exec(ctx) // a reader who may not write leaves this to others
	slices.SortFunc(batches, func(a, b *Batch) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return batches, nil
}

// members returns the batches in a set of each format, with the key that lists each.
func (l *Ledger) members(ctx context.Context, set string, formats []Format) (refs []Ref, keys []string, _ error) {
	pipe := l.conn.Pipeline()
	cmds := make([]*redis.StringSliceCmd, len(formats))
	for i, format := range formats {
		cmds[i] = pipe.SMembers(ctx, format.set(set))
	}
	_, err := pipe.Exec(ctx)
	for i, format := range formats {
		for _, member := range cmds[i].Val() {
			name, generation, _ := strings.Cut(member, " ")
			refs, keys = append(refs, Ref{name, generation}), append(keys, format.set(set))
		}
	}
	return refs, keys, err
}

// enlist puts a batch in its format's sets.
func enlist(ctx context.Context, pipe redis.Pipeliner, b *Batch) {
	pipe.SAdd(ctx, b.Format.set(allBatches), b.member())
	pipe.SAdd(ctx, b.Format.set(unfinishedBatches), b.member())
}

func (l *Ledger) enlist(ctx context.Context, b *Batch) error {
	pipe := l.conn.Pipeline()
	enlist(ctx, pipe, b)
	_, err := pipe.Exec(ctx)
	return err
}

// KeepListed makes sure that an unfinished batch is swept. In a Cluster its record and the sets
// lie on different masters, and a failover can set one back without the other.
func (l *Ledger) KeepListed(ctx context.Context, b *Batch) {
	if l.conn.IsCluster() && !b.Ended() {
		_ = l.enlist(ctx, b) // a reader who may not write leaves this to others
	}
}

// A snapshot is the commands that read one batch. They are no transaction, which a full
// Redis would refuse; the sizes count only if the counters are the same before and after.
type snapshot struct {
	meta           *redis.MapStringStringCmd
	open, digests  *redis.IntCmd
	commits, after *redis.SliceCmd
	clock          redisconn.Clock
}

var changingFields = []string{"generation", "chunks", "committed", "commits"}

// read returns nil in place of an unknown batch.
func (l *Ledger) read(ctx context.Context, refs []Ref) ([]*Batch, error) {
	batches, err := l.readOnce(ctx, refs)
	// While a slot moves, the commands of a snapshot can run out of order. Real damage shows again.
	if l.conn.IsCluster() && slices.ContainsFunc(batches, func(b *Batch) bool { return b != nil && b.Damage != "" }) {
		return l.readOnce(ctx, refs)
	}
	return batches, err
}

func (l *Ledger) readOnce(ctx context.Context, refs []Ref) ([]*Batch, error) {
	pipe := l.conn.Pipeline()
	snapshots := make([]snapshot, len(refs))
	for i, ref := range refs {
		snapshots[i] = snapshot{
			meta: pipe.HGetAll(ctx, ref.meta()), open: pipe.HLen(ctx, ref.key("open")),
			digests: pipe.HLen(ctx, ref.key("digests")), commits: pipe.HMGet(ctx, ref.key("rows"), "commits"),
			after: pipe.HMGet(ctx, ref.meta(), changingFields...), clock: l.conn.AskTime(ctx, pipe, ref.meta()),
		}
	}
	cmds, err := pipe.Exec(ctx)
	// A key of the wrong type spoils only its own batch.
	if i := slices.IndexFunc(cmds, func(c redis.Cmder) bool { return c.Err() != nil && !isWrongType(c.Err()) }); i >= 0 {
		if isWrongType(err) {
			err = cmds[i].Err()
		}
		return nil, err
	}
	silence := l.conn.Timings.Silence
	batches := make([]*Batch, len(refs))
	for i, ref := range refs {
		now, err := snapshots[i].clock()
		if err != nil {
			return nil, err
		}
		b := snapshots[i].batch(ref, now, silence)
		// Redis may have been up too briefly to blame an enqueuer for its silence.
		if b != nil && b.State == Interrupted && !b.lastBeat.IsZero() && l.conn.StartedWithin(ctx, silence) {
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
	case meta["version"] != "" && !parseParams(meta).isKnown():
		return unreadable(fmt.Sprintf("%v (version %.20s)", task.ErrNewer, meta["version"]))
	case meta["version"] == "" || generation == "":
		return unreadable(damaged)
	}
	b := parseBatch(ref.Name, meta, now, silence)
	if b.State != Cancelled && s.isSteady() {
		b.checkAgainst(int(s.open.Val()), int(s.digests.Val()), number(firstText(s.commits)))
	}
	return b
}

func firstText(cmd *redis.SliceCmd) (text string) {
	if values := cmd.Val(); len(values) > 0 {
		text, _ = values[0].(string)
	}
	return text
}

func (s snapshot) isSteady() bool {
	for i, value := range s.after.Val() {
		if text, _ := value.(string); text != s.meta.Val()[changingFields[i]] {
			return false
		}
	}
	return s.after.Err() == nil
}

func isWrongType(err error) bool { return strings.Contains(err.Error(), "WRONGTYPE ") }
