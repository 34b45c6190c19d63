package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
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
	batches, err := l.Read(ctx, []Ref{ref})
	switch {
	case err != nil:
		return nil, err
	case batches[0] == nil:
		return nil, ErrUnknown
	case batches[0].State == Unreadable:
		return nil, fault.Advise(fmt.Errorf("%w: %s", ErrUnreadable, batches[0].Damage), `"snakeq rm `+ref.Name+`" removes it`)
	}
	return batches[0], nil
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

// Read reads some batches with one request. It returns nil in place of an unknown one.
func (l *Ledger) Read(ctx context.Context, refs []Ref) ([]*Batch, error) {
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
	justStarted := sync.OnceValue(func() bool { return l.conn.StartedWithin(ctx, silence) })
	batches := make([]*Batch, len(refs))
	for i, ref := range refs {
		now, err := snapshots[i].clock()
		if err != nil {
			return nil, err
		}
		b := snapshots[i].batch(ref, now, silence)
		// Redis may have been up too briefly to blame an enqueuer for its silence.
		if b != nil && b.State == Interrupted && !b.lastBeat.IsZero() && justStarted() {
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
	const damaged = "its record is damaged, so it can only be removed"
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
