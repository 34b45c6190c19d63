package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

var errDiffers = errors.New("this worker reads other rows than an earlier one has stored, which may be of another release; " +
	"remove the batch and submit it again")

// Take implements pipeline.Sink. It commits a page, or compares it with the one that another try has stored.
func (t *shardTask) Take(ctx context.Context, p *pipeline.Page) error {
	defer t.meter.Enter(meter.WaitingForRedis)()
	defer t.setStored(p.Bytes)
	counts := countsOf(p)
	t.recount.Add(counts)
	// The notes go first, so that a batch that is done has them all.
	if err := t.conn.Retry(ctx, func() error { return t.ledger.Note(ctx, t.ref, p.Notes) }); err != nil {
		return err
	}
	if p.Number < t.stored.Pages {
		return t.compare(ctx, p)
	}
	result, err := t.commitPage(ctx, p.Began, ledger.Commit{
		Task: t.Number, Digest: t.Digest, Last: t.Last,
		Page: p.Number, Rows: p.Encoded, Counts: counts, BytesRead: p.Bytes, TakesRest: p.TakesRest, Closing: p.Closing,
	})
	switch {
	case err != nil:
		return err
	case result == ledger.TaskClosed:
		return errClosed
	case result == ledger.FileChanged:
		return fmt.Errorf("%s: %w", t.Describe(), storage.ErrChanged)
	case result == ledger.PagesLost:
		return errPagesLost
	case result == ledger.PageKnown: // a twin is at work, or a reply was lost
		if err := t.readProgress(ctx); err != nil {
			return err
		}
		return t.compare(ctx, p)
	}
	return nil
}

func (t *shardTask) commitPage(ctx context.Context, began time.Time, c ledger.Commit) (ledger.CommitResult, error) {
	for {
		var err error
		if c.Force, err = t.waitForRoom(ctx, c.Page, c.Page+1); err != nil {
			return "", err
		}
		result, err := t.commit(ctx, t.ref, began, c)
		if !redisconn.IsFull(err) {
			return result, err
		}
		t.fleet.Gauge.NoteFull()
	}
}

// compare is there because readers change between releases. Pages that have been drained have left only their counts.
func (t *shardTask) compare(ctx context.Context, p *pipeline.Page) error {
	if p.Number >= t.stored.Pages {
		return errPagesLost
	}
	stored, err := redisconn.Fetch(ctx, t.conn, func() ([][]byte, error) {
		return t.ledger.Pages(ctx, t.ref, []ledger.PageID{{Task: t.Number, Page: p.Number}})
	})
	if err != nil {
		return err
	}
	endsEarly := p.Closing != nil // the stored pages do not end the shard
	countsDiffer := p.Number == t.stored.Pages-1 && !t.recount.Matches(t.stored)
	if endsEarly || countsDiffer || stored[0] != nil && !hasRows(p, stored[0]) {
		return fmt.Errorf("%s: %w", t.Describe(), errDiffers)
	}
	return nil
}

// hasRows reports whether a page has the records and grids of some stored rows. Errors may be in other words.
func hasRows(p *pipeline.Page, stored []byte) bool {
	rows, err := task.DecodeRows(stored)
	if err != nil || len(rows) != len(p.Labels) {
		return false
	}
	for label, answer := range p.Rows() {
		old := &rows[0]
		old.Error, old.Line, rows = label.Error, label.Line, rows[1:]
		if old.Hash != answer.Hash || !reflect.DeepEqual(&old.Label, label) {
			return false
		}
	}
	return true
}
