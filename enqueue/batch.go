package enqueue

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/store"
)

// A Priority says which batches workers serve first.
type Priority string

// Workers take a task of a lower priority only when no higher one waits.
const (
	High   Priority = "high"
	Normal Priority = "normal"
	Low    Priority = "low"
)

// BatchOptions configure a batch. The zero value is the default.
type BatchOptions struct {
	// ID names the batch: at most 64 of [A-Za-z0-9._-], starting with a letter or
	// digit. If the batch exists, it is resumed. Default: a new name.
	ID string
	// Paths asks for one shortest route for each solved grid. A resume must agree.
	Paths bool
	// Input describes how the grids were read, in any words. A resume must agree.
	Input string
	// Priority is kept by a resume. Default: Normal.
	Priority Priority
	// Backlog is the most bytes of unsolved grids to keep in Redis. Default: 256 MB.
	Backlog int64
	// TTL is how long the finished batch is kept; below 0 is for ever. It is kept
	// by a resume. Default: 7 days.
	TTL time.Duration
}

// A task costs hundreds of microseconds and a small grid one or two, so a task holds many.
const (
	chunkBytes = 1 << 20
	chunkGrids = 2000
)

// A Batch is a batch that is open for [Batch.Submit].
type Batch struct {
	store    *store.Store
	ledger   *store.Batch // as it was when opened
	enqueuer string
	backlog  int64
	sent     atomic.Int64 // chunks
}

// Open creates a batch, or resumes the one that opts.ID names.
func (c *Client) Open(ctx context.Context, opts BatchOptions) (*Batch, error) {
	id := cmp.Or(opts.ID, time.Now().UTC().Format("20060102-150405-")+randomText(6))
	params := store.Params{
		Priority: string(cmp.Or(opts.Priority, Normal)), Paths: opts.Paths, Input: opts.Input,
		ChunkBytes: chunkBytes, ChunkGrids: chunkGrids,
	}
	switch {
	case !store.ValidName(id):
		return nil, fmt.Errorf("%w: the id %q is not 1 to 64 of [A-Za-z0-9._-], starting with a letter or digit", ErrOptions, id)
	case !slices.Contains(store.Priorities, params.Priority):
		return nil, fmt.Errorf("%w: the priority %q is not high, normal or low", ErrOptions, params.Priority)
	}
	if err := c.store.CheckEviction(ctx); err != nil {
		return nil, err
	}
	b := &Batch{store: c.store, enqueuer: randomText(8), backlog: cmp.Or(opts.Backlog, 256<<20)}
	ref, ttl := store.Ref{Name: id, Generation: randomText(12)}, max(cmp.Or(opts.TTL, 7*24*time.Hour), 0)
	err := c.store.Persist(ctx, func() (err error) {
		b.ledger, err = c.store.Create(ctx, ref, params, ttl, b.enqueuer)
		return err
	})
	switch was := b.ledger; {
	case err != nil:
	case was.State == store.Cancelled:
		err = errCancelledForGood
	case was.Paths != params.Paths || was.Input != params.Input:
		err = fmt.Errorf("%w: it began with %s, and this has %s", ErrMismatch, describe(was.Params), describe(params))
	default:
		err = c.store.Persist(ctx, func() error { return b.beat(ctx, true) })
	}
	if err != nil {
		return nil, inBatch(id, explainFull(err))
	}
	return b, nil
}

// ID returns the batch's name.
func (b *Batch) ID() string { return b.ledger.Name }

func (b *Batch) beat(ctx context.Context, stays bool) error {
	return b.store.Beat(ctx, b.ledger.Ref, b.enqueuer, int(b.sent.Load()), stays)
}

func describe(p store.Params) string {
	if p.Paths {
		p.Input += " --paths"
	}
	return cmp.Or(strings.TrimSpace(p.Input), "no options")
}

func randomText(n int) string { return strings.ToLower(rand.Text()[:n]) }
