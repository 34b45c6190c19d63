package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/task"
)

// These end a try at a shard, and are no failures.
var (
	errClosed    = errors.New("the shard takes no more rows")
	errPagesLost = errors.New("pages of the shard were lost")
	errNoRoom    = errors.New("the shard gives up its slot until there is room")
	errStopping  = errors.New("the worker is stopping")
)

// A shardTask is one task that names files. It is the sink of their pages.
type shardTask struct {
	*worker
	task.Shard
	encoder
	ref     ledger.Ref
	attempt int

	// These are of the current try.
	stored  ledger.ShardProgress
	recount ledger.Recount
}

// doShard reads a shard's files, and commits their rows page by page.
func (w *worker) doShard(ctx context.Context, id string, payload []byte) error {
	s, err := task.DecodeShard(payload)
	if err != nil {
		return err
	}
	t := &shardTask{worker: w, Shard: s, ref: ledger.Ref{Name: s.Batch, Generation: s.Generation}, attempt: ledger.AttemptOf(id)}
	err = errPagesLost
	for errors.Is(err, errPagesLost) {
		err = t.try(ctx)
	}
	if err == nil {
		w.conn.Log.Debug("chunk committed", "batch", s.Batch, "chunk", s.Number)
	}
	if err = t.conclude(ctx, err); errors.Is(err, ledger.ErrUnknown) {
		return nil
	}
	return err
}

// conclude does what the end of a try calls for.
func (t *shardTask) conclude(ctx context.Context, err error) error {
	me := ledger.OpenChunk{Number: t.Number, Attempt: t.attempt}
	switch {
	case err == nil || errors.Is(err, errClosed):
		return nil
	case errors.Is(err, errNoRoom):
		return t.conn.Retry(ctx, func() error { return t.ledger.Park(ctx, t.ref, me) })
	case errors.Is(err, errStopping):
		return t.conn.Retry(ctx, func() error { return t.ledger.HandBack(ctx, t.ref, me) })
	}
	err = fmt.Errorf("on %s: %w", t.host, err)
	hasChanged := errors.Is(err, storage.ErrChanged)
	if hasChanged {
		// Another try could find the same ends, and would then add rows of the new content.
		if err := t.conn.Retry(ctx, func() error { return t.ledger.MarkChanged(ctx, &t.Shard) }); err != nil {
			return err
		}
	}
	// asynq tries the others again, but it does not have the task of a batch's own worker.
	if hasChanged || errors.Is(err, errDiffers) || t.opts.Batch != "" && ctx.Err() == nil {
		if failed, _ := t.ledger.Fail(ctx, t.ref, me, err.Error()); failed {
			t.conn.Log.Error("a chunk has failed", "batch", t.Batch, "chunk", t.Number, "cause", err)
			return nil
		}
	}
	return err
}

// pagesAhead is how many pages of a shard may be solved while one waits for its commit.
// With none, Redis and the worker would take turns at being idle.
const pagesAhead = 2

func (t *shardTask) try(ctx context.Context) error {
	t.recount = ledger.Recount{}
	if err := t.readProgress(ctx); err != nil {
		return err
	}
	if _, err := t.waitForRoom(ctx, t.stored.Pages, 0); err != nil {
		return err
	}
	source := &pipeline.ShardSource{Shard: t.Shard, Mode: pipeline.OnFleet, Root: t.root, Stored: t.stored.Pages}
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(t.watch(watched, source)) }()
	err := t.pipeline(t, t.NoCache).RunOne(watched, source)
	if err != nil && watched.Err() != nil {
		return context.Cause(watched)
	}
	return err
}

func (t *shardTask) readProgress(ctx context.Context) (err error) {
	t.stored, err = redisconn.Fetch(ctx, t.conn, func() (ledger.ShardProgress, error) { return t.ledger.ShardProgress(ctx, t.ref, t.Number) })
	if err == nil && !t.stored.IsOpen {
		return errClosed
	}
	return err
}
