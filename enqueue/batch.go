package enqueue

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A Priority says which batches workers serve first.
type Priority string

// Workers take a task of a lower priority only when no higher one waits. Shared and written batches of one priority take turns.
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
	// Priority is kept by a resume, which warns if it names another. Default: Normal.
	Priority Priority
	// Backlog is the most bytes of unsolved grids to keep in Redis. Default: 256 MB.
	Backlog int64
	// TTL is how long the finished batch is kept; below 0 is for ever. It is kept
	// by a resume. Default: 7 days.
	TTL time.Duration
	// NoCache makes workers neither read nor write the cache for this batch. It is kept by a resume.
	NoCache bool
	// Shared makes it a batch whose files the workers read for themselves. A resume must agree.
	// Default: its grids are sent through Redis.
	Shared *Shared
	// Eager sends a record within a moment, even if no more follow for a while. Tasks are then
	// cut by time, so a resume may be refused. Default: a record waits until its task is full.
	Eager bool
	// Submitter says whose batch it is, in any words. It is kept by a resume. Default: user@host.
	Submitter string
}

// A task costs hundreds of microseconds and a small grid one or two, so a task holds many.
const (
	chunkBytes = 1 << 20
	chunkGrids = 2000
)

// A Batch is a batch that is open for [Batch.Submit].
type Batch struct {
	client   *Client
	record   *ledger.Batch // as it was when opened
	enqueuer string
	backlog  int64
	shared   *Shared
	eager    bool
	existed  bool
	used     atomic.Bool // it has had a submission
}

// Open creates a batch, or resumes the one that opts.ID names.
func (c *Client) Open(ctx context.Context, opts BatchOptions) (*Batch, error) {
	id, params, err := opts.params()
	if err != nil {
		return nil, err
	}
	memory, err := c.conn.CheckUsable(ctx)
	if err != nil {
		return nil, err
	}
	if opts.Shared != nil {
		opts.Shared.setParams(ctx, c, id, memory, &params)
	}
	return c.open(ctx, id, params, opts)
}

// params returns those of a batch that is sent by value.
func (opts BatchOptions) params() (id string, _ ledger.Params, _ error) {
	id = cmp.Or(opts.ID, ledger.NewName())
	params := ledger.Params{
		Priority: string(cmp.Or(opts.Priority, Normal)), Kind: task.KindByValue, Paths: opts.Paths, NoCache: opts.NoCache, Input: opts.Input,
		Window: fleet.Window(nil, task.KindByValue, id), ChunkBytes: chunkBytes, ChunkGrids: chunkGrids,
		TTL: max(cmp.Or(opts.TTL, 7*24*time.Hour), 0), Submitter: cmp.Or(opts.Submitter, thisUser()),
	}
	switch {
	case !ledger.ValidName(id):
		return id, params, fmt.Errorf("%w: the id %q is not 1 to 64 of [A-Za-z0-9._-], starting with a letter or digit", ErrOptions, id)
	case !slices.Contains(queue.Priorities, params.Priority):
		return id, params, fmt.Errorf("%w: the priority %q is not high, normal or low", ErrOptions, params.Priority)
	}
	return id, params, nil
}

func (c *Client) open(ctx context.Context, id string, params ledger.Params, opts BatchOptions) (*Batch, error) {
	b := &Batch{client: c, enqueuer: randomText(8), backlog: cmp.Or(opts.Backlog, 256<<20), shared: opts.Shared, eager: opts.Eager}
	ref := ledger.Ref{Name: id, Generation: randomText(12)}
	err := c.conn.Retry(ctx, func() (err error) {
		b.record, err = c.ledger.Create(ctx, ref, params, b.enqueuer)
		switch {
		case err != nil || b.record.Ref == ref:
			return err
		case b.record.Kind == task.KindWritten || params.Kind == task.KindWritten: // such a batch is never resumed
			return nameTaken(b.record)
		case b.record.State == ledger.Cancelled:
			return errCancelledForGood
		case describe(b.record.Params) != describe(params):
			return otherOptions(b.record.Params, params)
		}
		return b.takeUp(ctx, b.record)
	})
	if err != nil {
		return nil, inBatch(id, explainFull(err))
	}
	b.existed = b.record.Ref != ref
	c.fleet.Queue.Reregister()
	if opts.Priority != "" && opts.Priority != b.Priority() {
		c.conn.Log.Warn(fmt.Sprintf("the batch keeps its priority %s, since a resume cannot change it to %s", b.Priority(), opts.Priority), "batch", id)
	}
	return b, nil
}

// Priority returns the batch's priority, which after a resume is that of its first submission.
func (b *Batch) Priority() Priority { return Priority(b.record.Priority) }

// IsResumed reports whether the batch was there before it was opened.
// Its rows are then known to be those of this input only once that has been submitted without an error.
func (b *Batch) IsResumed() bool { return b.existed }

// ID returns the batch's name.
func (b *Batch) ID() string { return b.record.Name }

// takeUp begins a resume, given the batch as it is now.
func (b *Batch) takeUp(ctx context.Context, now *ledger.Batch) error {
	if _, err := b.client.repair(ctx, now); err != nil {
		return err
	}
	return b.client.ledger.Heartbeat(ctx, now.Ref, b.enqueuer)
}

func otherOptions(first, now ledger.Params) error {
	what := "how it is read"
	if first.Paths != now.Paths {
		what = "whether it asks for paths"
	} else if first.Input == now.Input {
		what = "whether it is shared"
	}
	return fault.Advise(fmt.Errorf("%w, in %s", ErrMismatch, what), fmt.Sprintf("it began with %s, and this has %s", describe(first), describe(now)))
}

// describe names the options on which a resume must agree, as flags.
func describe(p ledger.Params) string {
	if p.Paths {
		p.Input += " --paths"
	}
	if p.Kind == task.KindShared {
		p.Input += " --shared"
	}
	return cmp.Or(strings.TrimSpace(p.Input), "no options")
}

// thisUser has the user's number where it has no name, as in a container.
var thisUser = sync.OnceValue(func() string {
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // it is only shown
	return name + "@" + host
})

func randomText(n int) string { return strings.ToLower(rand.Text()[:n]) }
