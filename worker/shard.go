package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/shard"
	"github.com/snakeq/snakeq/internal/source"
	"github.com/snakeq/snakeq/internal/task"
)

// These end a try at a shard, and are no failures.
var (
	errClosed    = errors.New("the shard takes no more rows")
	errPagesLost = errors.New("pages of the shard were lost")
	errNoRoom    = errors.New("the shard gives up its slot until there is room")
	errStopping  = errors.New("the worker is stopping")
)

const (
	// A read that brings nothing is reported after slowReadBeats, and given up after stuckReadBeats.
	slowReadBeats, stuckReadBeats = 15, 600
	// stopBeats is how long a shard may go on once its worker is stopping.
	stopBeats = 2
)

// A shardTask is one task that names files.
type shardTask struct {
	*worker
	task.Shard
	ref     ledger.Ref
	attempt int
	rows    []byte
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
	if errors.Is(err, source.ErrChanged) {
		// Another try could find the same ends, and would then add rows of the new content.
		if failed, _ := t.ledger.Fail(ctx, t.ref, me, err.Error()); failed {
			t.conn.Log.Error("a chunk has failed", "batch", t.Batch, "chunk", t.Number, "cause", err)
			return nil
		}
	}
	return err
}

// try reads on one goroutine, while this one solves and commits.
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
	pages, ended := make(chan *shard.Page), make(chan error, 1)
	reader := &shard.Reader{Shard: t.Shard, Root: t.root, Emit: func(p *shard.Page) error {
		if p.Number < next {
			p.Release()
			return nil
		}
		select {
		case pages <- p:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	go func() { ended <- reader.Run(ctx) }()

	ticker := time.NewTicker(t.conn.Timings.Beat)
	defer ticker.Stop()
	watch := readWatch{shardTask: t, reader: reader}
	for err == nil {
		select {
		case p := <-pages:
			watch.idleBeats = 0
			err = t.doPage(ctx, p)
		case <-ticker.C:
			err = watch.beat()
		case err := <-ended:
			return err
		}
	}
	return err
}

// A readWatch takes the place of a timeout, which a shard that makes progress must not have.
type readWatch struct {
	*shardTask
	reader                   *shard.Reader
	reads                    int64
	idleBeats, stoppingBeats int
}

func (w *readWatch) beat() error {
	if w.isStopping() {
		w.stoppingBeats++
	}
	w.idleBeats++
	if reads := w.reader.Reads(); reads != w.reads {
		w.reads, w.idleBeats = reads, 0
	}
	silence := time.Duration(w.idleBeats) * w.conn.Timings.Beat
	switch {
	case w.stoppingBeats >= stopBeats:
		return errStopping
	case w.idleBeats == slowReadBeats:
		w.conn.Log.Warn("waiting for a file that delivers nothing", "batch", w.Batch, "files", w.Describe(), "for", silence)
	case w.idleBeats >= stuckReadBeats:
		return fmt.Errorf("%s delivered nothing for %v", w.Describe(), silence)
	}
	return nil
}

func (t *shardTask) doPage(ctx context.Context, p *shard.Page) error {
	start := time.Now()
	page, err := t.solvePage(ctx, p)
	if err != nil {
		return err
	}
	result, err := t.commit(ctx, page)
	switch {
	case err != nil:
		return err
	case result == ledger.ShardClosed:
		return errClosed
	case result == ledger.PagesLost:
		return errPagesLost
	case result == ledger.PageStored:
		t.report(page.Tally, time.Since(start))
	}
	t.crowd.noteProgress()
	return nil
}

func (t *shardTask) solvePage(ctx context.Context, p *shard.Page) (ledger.Page, error) {
	release, err := t.engine.Hold(ctx, p.GridBytes())
	if err != nil {
		return ledger.Page{}, err
	}
	defer release()
	defer p.Release()
	p.Cache = t.cacheFor(t.NoCache)
	if err := t.engine.Answer(ctx, &p.Job); err != nil {
		return ledger.Page{}, err
	}
	t.rows = p.Encode(t.rows[:0])
	tally := tallyOf(&p.Job, p.Rows())
	tally.Skipped = p.Skipped
	return ledger.Page{Number: p.Number, Rows: t.rows, Tally: tally, BytesRead: p.Bytes, TakesRest: p.TakesRest, Closing: p.Closing}, nil
}

func (t *shardTask) commit(ctx context.Context, page ledger.Page) (ledger.PageResult, error) {
	for {
		var err error
		if page.Needed, err = t.waitForRoom(ctx, page.Number, page.Number+1); err != nil {
			return "", err
		}
		result, err := redisconn.Fetch(ctx, t.conn, func() (ledger.PageResult, error) { return t.ledger.CommitPage(ctx, &t.Shard, page) })
		if !redisconn.IsFull(err) {
			return result, err
		}
		t.crowd.refused.Store(true)
	}
}
