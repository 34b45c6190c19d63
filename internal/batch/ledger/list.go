package ledger

import (
	"cmp"
	"context"
	"slices"
)

// The sets of batches. A generation that has left a set never returns, so pruning cannot race with a new batch of the same name.
const (
	allBatches        = "snakeq:v4:batches"
	unfinishedBatches = "snakeq:v4:unfinished"
	writingPrefix     = "snakeq:v4:writing:" // and an output folder's id: the unfinished batches that write there
)

// Sets returns the keys of those that list the batch while it is unfinished. Only the first lists it afterwards.
func (b *Batch) Sets() []string {
	if b.Output.ID == "" {
		return []string{allBatches, unfinishedBatches}
	}
	return []string{allBatches, unfinishedBatches, writingPrefix + b.Output.ID}
}

// Batches reads every batch, oldest first. One that cannot be read is listed as Unreadable.
func (l *Ledger) Batches(ctx context.Context) ([]*Batch, error) { return l.list(ctx, allBatches, nil) }

// BatchesExcept is Batches without those that the caller knows. isKnown is asked once about each that is listed.
func (l *Ledger) BatchesExcept(ctx context.Context, isKnown func(Ref) bool) ([]*Batch, error) {
	return l.list(ctx, allBatches, isKnown)
}

// Unfinished is Batches without those that have ended.
func (l *Ledger) Unfinished(ctx context.Context) ([]*Batch, error) {
	return l.list(ctx, unfinishedBatches, nil)
}

// WritingTo is Unfinished for the batches of one output folder.
func (l *Ledger) WritingTo(ctx context.Context, output Output) ([]*Batch, error) {
	return l.list(ctx, writingPrefix+output.ID, nil)
}

// perRead is how many batches are read with one request, which Redis answers within milliseconds.
const perRead = 500

// list also prunes the sets. A reader who may not write leaves that to others.
func (l *Ledger) list(ctx context.Context, set string, isKnown func(Ref) bool) ([]*Batch, error) {
	refs, err := l.members(ctx, set)
	if err != nil {
		return nil, err
	}
	if isKnown != nil {
		refs = slices.DeleteFunc(refs, isKnown)
	}
	var batches []*Batch
	pruning, ended := l.conn.Pipeline(), 0
	for some := range slices.Chunk(refs, perRead) {
		read, err := l.Read(ctx, some)
		if err != nil {
			return nil, err
		}
		for i, b := range read {
			switch {
			case b == nil:
				pruning.SRem(ctx, set, some[i].Member())
			case set != allBatches && b.Ended():
				ended++
				for _, key := range b.Sets()[1:] {
					pruning.SRem(ctx, key, b.Member())
				}
			default:
				batches = append(batches, b)
			}
		}
	}
	_, _ = pruning.Exec(ctx)
	l.pruneExpired(ctx, min(checksPerEnded*ended, perRead))
	slices.SortFunc(batches, func(a, b *Batch) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return batches, nil
}

// checksPerEnded is how many of all batches are checked for each one that ends. Expired ones then stay about a quarter
// of the set, even if nobody lists it.
const checksPerEnded = 4

// pruneExpired checks so many batches at random, as Redis does for its own expiries. What fails is left to the next call.
func (l *Ledger) pruneExpired(ctx context.Context, count int) {
	if count == 0 {
		return
	}
	refs := parseRefs(l.conn.SRandMemberN(ctx, allBatches, int64(count)).Val())
	batches, _ := l.Read(ctx, refs)
	pruning := l.conn.Pipeline()
	for i, b := range batches {
		if b == nil {
			pruning.SRem(ctx, allBatches, refs[i].Member())
		}
	}
	_, _ = pruning.Exec(ctx)
}

func (l *Ledger) members(ctx context.Context, set string) ([]Ref, error) {
	members, err := l.conn.SMembers(ctx, set).Result()
	return parseRefs(members), err
}

func parseRefs(members []string) []Ref {
	refs := make([]Ref, len(members))
	for i, member := range members {
		refs[i] = ParseRef(member)
	}
	return refs
}

func (l *Ledger) enlist(ctx context.Context, b *Batch) error {
	pipe := l.conn.Pipeline()
	for _, key := range b.Sets() {
		pipe.SAdd(ctx, key, b.Member())
	}
	_, err := pipe.Exec(ctx)
	return err
}

func (l *Ledger) unlist(ctx context.Context, b *Batch) error {
	pipe := l.conn.Pipeline()
	for _, key := range b.Sets() {
		pipe.SRem(ctx, key, b.Member())
	}
	_, err := pipe.Exec(ctx)
	return err
}

// KeepListed makes sure that an unfinished batch is swept. Redis can lose the writes that ended it, and
// still take the pruning that follows them. In a Cluster, a failover can also set the sets back alone.
func (l *Ledger) KeepListed(ctx context.Context, b *Batch) {
	if !b.Ended() {
		_ = l.enlist(ctx, b) // a reader who may not write leaves this to others
	}
}
