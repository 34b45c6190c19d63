package worker

import (
	"context"
	"errors"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// These end a try at a shard, and are no failures.
var (
	errPagesLost = errors.New("pages of the shard were lost")
	errNoRoom    = errors.New("the shard gives up its slot until there is room")
)

// A shardTask is one task of a shared batch. It is the sink of its files' pages.
type shardTask struct {
	fileTask
	encoder

	// These are of the current try.
	stored  ledger.ShardProgress
	recount ledger.Recount
}

// doShard reads a shard's files, and commits their rows page by page.
func (w *worker) doShard(ctx context.Context, c *claim, payload []byte) error {
	s, err := task.DecodeShard(payload)
	if err != nil {
		return err
	}
	return w.readShard(ctx, c, &s)
}

func (w *worker) readShard(ctx context.Context, c *claim, s *task.Shard) error {
	t := &shardTask{fileTask: w.newFileTask(c, s)}
	err := errPagesLost
	for errors.Is(err, errPagesLost) {
		err = t.try(ctx)
	}
	if errors.Is(err, errNoRoom) {
		return t.retry(ctx, func() error { return t.ledger.Park(ctx, t.ref, t.chunk) })
	}
	hasChanged := errors.Is(err, storage.ErrChanged)
	if hasChanged {
		// Another try could find the same ends, and would then add rows of the new content.
		if err := t.retry(ctx, func() error { return t.ledger.MarkChanged(ctx, t.Shard) }); err != nil {
			return err
		}
	}
	// asynq does not have the task of a batch's own worker, so it cannot try that again.
	return t.conclude(ctx, err, hasChanged || errors.Is(err, errDiffers) || t.opts.Batch != "")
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
	source := &pipeline.ShardSource{Shard: *t.Shard, Mode: pipeline.OnFleet, Stored: t.stored.Pages}
	return t.watched(ctx, func(ctx context.Context) error { return t.pipeline(t, t.NoCache, t.meter).RunOne(ctx, source) })
}

func (t *shardTask) readProgress(ctx context.Context) (err error) {
	defer t.meter.Enter(meter.WaitingForRedis)()
	t.stored, err = redisconn.Fetch(ctx, t.conn, func() (ledger.ShardProgress, error) { return t.ledger.ShardProgress(ctx, t.ref, t.Number) })
	if err == nil && !t.stored.IsOpen {
		return errClosed
	}
	return err
}
