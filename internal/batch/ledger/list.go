package ledger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Batches reads every batch, oldest first. One that cannot be read is listed as Unreadable.
func (l *Ledger) Batches(ctx context.Context) ([]*Batch, error) {
	return l.list(ctx, allBatches, nil)
}

// BatchesExcept is Batches without those that the caller knows. isKnown is asked once about each that is listed.
func (l *Ledger) BatchesExcept(ctx context.Context, isKnown func(Ref) bool) ([]*Batch, error) {
	return l.list(ctx, allBatches, isKnown)
}

// Unfinished is Batches without those that have ended.
func (l *Ledger) Unfinished(ctx context.Context) ([]*Batch, error) {
	return l.list(ctx, unfinishedBatches, nil)
}

// A listing is a batch's entry in a set.
type listing struct {
	Ref
	key string
}

// perRead is how many batches are read with one request, which Redis answers within milliseconds.
const perRead = 500

func (l *Ledger) list(ctx context.Context, set string, isKnown func(Ref) bool) ([]*Batch, error) {
	listings, err := l.members(ctx, set)
	if err != nil {
		return nil, err
	}
	if isKnown != nil {
		listings = slices.DeleteFunc(listings, func(entry listing) bool { return isKnown(entry.Ref) })
	}
	var batches []*Batch
	pruning := l.conn.Pipeline()
	for some := range slices.Chunk(listings, perRead) {
		refs := make([]Ref, len(some))
		for i, entry := range some {
			refs[i] = entry.Ref
		}
		read, err := l.Read(ctx, refs)
		if err != nil {
			return nil, err
		}
		for i, b := range read {
			if b == nil || set == unfinishedBatches && b.Ended() {
				pruning.SRem(ctx, some[i].key, some[i].member())
			} else {
				batches = append(batches, b)
			}
		}
	}
	_, _ = pruning.Exec(ctx) // a reader who may not write leaves this to others
	slices.SortFunc(batches, func(a, b *Batch) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return batches, nil
}

// members returns the batches in a set of each format.
func (l *Ledger) members(ctx context.Context, set string) ([]listing, error) {
	pipe := l.conn.Pipeline()
	cmds := make([]*redis.StringSliceCmd, len(Formats))
	for i, format := range Formats {
		cmds[i] = pipe.SMembers(ctx, format.set(set))
	}
	_, err := pipe.Exec(ctx)
	var listings []listing
	for i, format := range Formats {
		key := format.set(set)
		listings = slices.Grow(listings, len(cmds[i].Val()))
		for _, member := range cmds[i].Val() {
			name, generation, _ := strings.Cut(member, " ")
			listings = append(listings, listing{Ref{name, generation}, key})
		}
	}
	return listings, err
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
