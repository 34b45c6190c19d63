package enqueue

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// attend stays with an attended batch until every task is closed. It runs beside the admission, whose
// end closes allAdmitted. It gives up where the enqueuer of a batch that is sent by value would.
func (s *submission) attend(ctx context.Context, allAdmitted <-chan struct{}) error {
	w := waiter{client: s.Client, began: time.Now()}
	commits, lastHope := 0, time.Now()
	for {
		isComplete := isClosed(allAdmitted) // this is asked first, so that the record then has every task
		b, err := redisconn.Fetch(ctx, s.conn, func() (*ledger.Batch, error) { return s.ledger.Reread(ctx, s.record.Ref) })
		if err != nil {
			return err
		}
		if b.Commits != commits {
			commits, lastHope = b.Commits, time.Now()
			w.progress()
		}
		if s.shared.onStatus != nil {
			s.shared.onStatus(statusOf(b, w.outlook))
		}
		switch {
		case b.State == ledger.Cancelled:
			return ErrCancelled
		case isComplete && b.State == ledger.Failed: // until then, a resume may still retry what had failed
			return incomplete(b)
		case isComplete && b.Open() == 0:
			return nil
		case time.Since(lastHope) > s.conn.Timings.Grace:
			if err := s.checkRoomForRows(ctx, b); err != nil {
				return err
			}
			lastHope = time.Now()
		}
		if err := w.pause(ctx, b, false); err != nil {
			return err
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// checkRoomForRows returns an error if the batch's own worker finds none, and nobody is going to make any.
func (s *submission) checkRoomForRows(ctx context.Context, b *ledger.Batch) error {
	page := room.PageOf(b, true)
	memory, err := redisconn.Fetch(ctx, s.conn, func() (room.Reading, error) {
		return s.gauge.Read(ctx, func(r room.Reading) bool { return r.FitsPage(page) })
	})
	switch {
	case err != nil || readerMayMakeRoom(b):
		return err
	case !memory.WillFitPage(page):
		return noRoom(memory)
	}
	if err := s.conn.ProbeWrite(ctx); redisconn.IsFull(err) { // a Redis may hide its limit
		return err
	}
	return nil
}
