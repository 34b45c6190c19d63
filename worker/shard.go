package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/shard"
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

// A shardTask is one task that names files.
type shardTask struct {
	*worker
	task.Shard
	ref     ledger.Ref
	attempt int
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
	if errors.Is(err, storage.ErrChanged) {
		// Another try could find the same ends, and would then add rows of the new content.
		if err := t.conn.Retry(ctx, func() error { return t.ledger.MarkChanged(ctx, &t.Shard) }); err != nil {
			return err
		}
		if failed, _ := t.ledger.Fail(ctx, t.ref, me, err.Error()); failed {
			t.conn.Log.Error("a chunk has failed", "batch", t.Batch, "chunk", t.Number, "cause", err)
			return nil
		}
	}
	return err
}

// try reads on one goroutine and solves on others, while this one commits in order.
func (t *shardTask) try(ctx context.Context) error {
	next, err := redisconn.Fetch(ctx, t.conn, func() (int, error) {
		page, isOpen, err := t.ledger.NextPage(ctx, t.ref, t.Number)
		if err == nil && !isOpen {
			err = errClosed
		}
		return page, err
	})
	if err != nil {
		return err
	}
	if _, err := t.waitForRoom(ctx, next, 0); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pages, ended := make(chan *solvingPage, pagesAhead), make(chan error, 1)
	reader := &shard.Reader{Shard: t.Shard, Root: t.root, Emit: func(p *shard.Page) error {
		if p.Number < next {
			p.Release()
			return nil
		}
		return t.startPage(ctx, p, pages)
	}}
	go func() {
		ended <- reader.Run(ctx)
		close(pages)
	}()

	ticker := time.NewTicker(t.conn.Timings.Beat)
	defer ticker.Stop()
	watch := readWatch{shardTask: t, reader: reader}
	for err == nil {
		select {
		case p, more := <-pages:
			if !more {
				return <-ended
			}
			watch.idleBeats = 0
			err = t.finishPage(ctx, p)
		case <-ticker.C:
			err = watch.beat()
		}
	}
	return err
}
