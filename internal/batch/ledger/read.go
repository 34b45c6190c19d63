package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	b, err := l.readNamed(ctx, name)
	if !errors.Is(err, ErrUnreadable) || l.OnUnreadable == nil {
		return b, err
	}
	if err := l.OnUnreadable(ctx, name); err != nil {
		return nil, err
	}
	return l.readNamed(ctx, name)
}

func (l *Ledger) readNamed(ctx context.Context, name string) (*Batch, error) {
	generation, err := l.conn.HGet(ctx, Ref{Name: name}.Record(), "gen").Result()
	if err != nil && !errors.Is(err, redis.Nil) && !redisconn.IsWrongType(err) {
		return nil, err
	}
	return l.Reread(ctx, Ref{name, generation})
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
	meta                         *redis.MapStringStringCmd
	open, waiting, sent, digests *redis.IntCmd
	commits, after               *redis.StringSliceCmd
	clock                        redisconn.Clock
}

var changingFields = []string{"gen", "tasks", "closed", "commits"}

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
			meta: pipe.HGetAll(ctx, ref.Record()),
			open: pipe.HLen(ctx, ref.Key("open")), waiting: pipe.ZCard(ctx, ref.Key("waiting")), sent: pipe.SCard(ctx, ref.Key("sent")),
			digests: pipe.HLen(ctx, ref.Key("digests")), commits: askFields(ctx, pipe, ref.Key("rows"), "commits"),
			after: askFields(ctx, pipe, ref.Record(), changingFields...), clock: l.conn.AskTime(ctx, pipe, ref.Record()),
		}
	}
	cmds, err := pipe.Exec(ctx)
	// A key of the wrong type spoils only its own batch.
	if i := slices.IndexFunc(cmds, func(c redis.Cmder) bool { return c.Err() != nil && !redisconn.IsWrongType(c.Err()) }); i >= 0 {
		if redisconn.IsWrongType(err) {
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
	switch generation := meta["gen"]; {
	case errors.Join(s.meta.Err(), s.open.Err(), s.waiting.Err(), s.sent.Err(), s.digests.Err(), s.commits.Err()) != nil:
		return unreadable(damaged)
	case len(meta) == 0, generation != "" && generation != ref.Generation:
		return nil
	case number(meta["version"]) > number(format):
		return unreadable(fmt.Sprintf("%v (version %.20s)", task.ErrNewer, meta["version"]))
	case meta["version"] != format || generation == "":
		return unreadable(damaged)
	}
	b := parseBatch(ref.Name, meta, now, silence)
	b.Waiting, b.Sent = int(s.waiting.Val()), int(s.sent.Val())
	if b.State != Cancelled && s.isSteady() {
		b.checkAgainst(int(s.open.Val()), int(s.digests.Val()), number(s.commits.Val()[0]))
	}
	return b
}

func (s snapshot) isSteady() bool {
	for i, value := range s.after.Val() {
		if value != s.meta.Val()[changingFields[i]] {
			return false
		}
	}
	return s.after.Err() == nil
}
