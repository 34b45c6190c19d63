package enqueue

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Submit sends the records and seals the batch. It does not wait for their
// results, only for room in Redis and for the end of an outage.
//
// After an error the batch is interrupted. A record whose error is [gridfile.ErrRead] is
// such an error. To resume, call Submit again, on this Batch or on a new one of its
// name, with the whole input: it sends only what Redis lacks. The records are read on
// another goroutine, which after an error ends at their next record.
func (b *Batch) Submit(ctx context.Context, records iter.Seq[gridfile.Record]) error {
	return b.submitRecords(ctx, records, nil)
}

func (b *Batch) submitRecords(ctx context.Context, records iter.Seq[gridfile.Record], kept *keptRecords) error {
	if b.shared != nil {
		return fmt.Errorf("%w: the batch was opened with shared input, so it takes SubmitShared", ErrOptions)
	}
	return b.submit(ctx, func(ctx context.Context, p *producer) error { return p.cutRecords(ctx, b, records, kept) })
}

// A submission is one pass over a batch's input.
type submission struct {
	*Client
	*Batch
	waiter   waiter
	admitted int // tasks
}

func (b *Batch) submit(ctx context.Context, produce func(context.Context, *producer) error) error {
	s := &submission{Client: b.client, Batch: b, waiter: waiter{client: b.client}}
	working, stop := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for timing.Sleep(working, s.conn.Timings.Beat) == nil {
			_ = s.ledger.Heartbeat(working, b.record.Ref, b.enqueuer) // the next beat tries again
		}
	})
	err := s.prepare(working)
	if err == nil {
		err = s.send(working, startProducer(working, s.conn.IsFar(ctx), produce))
	}
	stop()
	beating.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.ledger.Leave(leaving, b.record.Ref, b.enqueuer) // if this fails, the beat lapses
	switch {
	case errors.Is(err, ErrMismatch):
		err = fault.Advise(fmt.Errorf("%w, from task %d on", err, s.admitted), "give the same input, or another batch id\n"+
			`if the first input was cut short or has changed, start again after "snakeq rm `+b.ID()+`"`)
	case errors.Is(err, gridfile.ErrRead):
		err = needsResume(err, "when it can be read again, ", b.record)
	case errors.Is(err, ledger.ErrLostWrite):
		err = fault.Advise(fault.Mark(err, ErrNeedsResume), "run the same command again to resume")
	}
	return inBatch(b.ID(), explainFull(err))
}

// prepare mends a ledger that is damaged. Open has just done that for the first submission.
func (s *submission) prepare(ctx context.Context) error {
	if !s.used.Swap(true) {
		return nil
	}
	return s.conn.Retry(ctx, func() error {
		b, err := s.ledger.Reread(ctx, s.record.Ref)
		if err != nil {
			return err
		}
		return s.takeUp(ctx, b)
	})
}

// send admits the tasks while another goroutine dispatches them, and then seals the batch.
// An attended one is sealed only when they are closed, so it is interrupted if its enqueuer goes before.
func (s *submission) send(ctx context.Context, tasks *producer) error {
	group, working := errgroup.WithContext(ctx)
	admitted, allAdmitted := make(chan *ledger.Batch, 1), make(chan struct{})
	group.Go(func() error {
		for b := range admitted {
			// After an error in the input, what has been admitted is still sent.
			if err := s.conn.Retry(ctx, func() error { return s.fleet.DispatchAndRing(ctx, b) }); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		defer close(admitted)
		err := s.admitAll(working, tasks, admitted)
		if err == nil {
			close(allAdmitted)
		}
		return err
	})
	if s.record.Attended {
		group.Go(func() error { return s.attend(working, allAdmitted) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.conn.Retry(ctx, func() error { return s.ledger.Seal(ctx, s.record.Ref, s.admitted) })
}

// admitAll works in rounds. All tasks that are ready are admitted in one call, so a slow link
// costs round trips per round, not per task. After each round, admitted has a value.
func (s *submission) admitAll(ctx context.Context, tasks *producer, admitted chan<- *ledger.Batch) error {
	var ready []task.Packed
	for {
		var err error
		if ready, err = tasks.take(ctx, ready); err != nil || len(ready) == 0 {
			return err
		}
		a, err := s.admit(ctx, ready)
		if err != nil {
			return err
		}
		if err := s.conn.Retry(ctx, func() error { return s.retryKnown(ctx, a) }); err != nil {
			return err
		}
		select {
		case admitted <- a.before:
		default:
		}
		s.admitted += a.count
		ready = tasks.release(ready, a.count)
	}
}

// retryKnown is for the tasks of an admission that an earlier enqueuer has admitted, and that may have failed since.
func (s *submission) retryKnown(ctx context.Context, a admission) error {
	var known []int
	for n := s.admitted; n < min(s.admitted+a.count, a.before.Tasks); n++ {
		known = append(known, n)
	}
	open, err := s.ledger.OpenAmong(ctx, a.before.Ref, known)
	if err == nil && len(open) > 0 {
		_, err = s.fleet.Retry(ctx, a.before, open)
	}
	return err
}
