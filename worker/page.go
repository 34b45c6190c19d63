package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/shard"
	"github.com/snakeq/snakeq/internal/storage"
)

// pagesAhead is how many pages of a shard may be solved while one waits for its commit.
// With none, Redis and the worker would take turns at being idle.
const pagesAhead = 2

// A solvingPage is ready to commit once done is closed.
type solvingPage struct {
	ledger.Page
	notes gridfile.Notes
	start time.Time
	done  chan struct{}
	err   error
}

// startPage gives a page its place in the order of commits, and solves it on a goroutine of its own.
func (t *shardTask) startPage(ctx context.Context, p *shard.Page, inOrder chan<- *solvingPage) error {
	release, err := t.engine.Hold(ctx, p.GridBytes())
	if err != nil {
		return err
	}
	s := &solvingPage{notes: p.Notes, start: time.Now(), done: make(chan struct{})}
	select {
	case inOrder <- s:
	case <-ctx.Done():
		release()
		return ctx.Err()
	}
	go func() {
		defer release()
		defer close(s.done)
		defer p.Release()
		p.Cache = t.cacheFor(t.NoCache)
		s.err = t.engine.Answer(ctx, &p.Job)
		if s.err != nil {
			return
		}
		s.Page = ledger.Page{
			Number: p.Number, Rows: p.Encode(), Tally: tallyOf(&p.Job, p.Labels()),
			BytesRead: p.Bytes, TakesRest: p.TakesRest, Closing: p.Closing,
		}
		s.Tally.Skipped = p.Skipped
	}()
	return nil
}

func (t *shardTask) finishPage(ctx context.Context, p *solvingPage) error {
	<-p.done
	if p.err != nil {
		return p.err
	}
	// The notes go first, so that a batch that is done has them all.
	if err := t.conn.Retry(ctx, func() error { return t.ledger.Note(ctx, t.ref, p.notes) }); err != nil {
		return err
	}
	result, err := t.commit(ctx, p.Page)
	switch {
	case err != nil:
		return err
	case result == ledger.ShardClosed:
		return errClosed
	case result == ledger.FileChanged:
		return fmt.Errorf("%s: %w", t.Describe(), storage.ErrChanged)
	case result == ledger.PagesLost:
		return errPagesLost
	case result == ledger.PageStored:
		t.report(p.Tally, time.Since(p.start))
	}
	t.crowd.noteProgress()
	return nil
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
