package enqueue

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// localSenders is how many tasks are sent at once to a Redis that is near. Each needs a
// connection, which costs Redis memory. Over a slow link, all of a round go at once.
const localSenders = 4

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
	return b.submit(ctx, func(ctx context.Context, c *chunker) error { return c.cutRecords(ctx, b, records, kept) })
}

// A submission is one pass over a batch's input.
type submission struct {
	*Client
	*Batch
	far     bool
	waiter  waiter
	sent    atomic.Int64 // chunks
	rows    int          // in those
	ringing sync.WaitGroup
}

func (b *Batch) submit(ctx context.Context, produce func(context.Context, *chunker) error) error {
	s := &submission{Client: b.client, Batch: b, far: b.client.conn.IsFar(ctx), waiter: waiter{client: b.client}}
	working, stop := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for timing.Sleep(working, s.conn.Timings.Beat) == nil {
			_ = s.ledger.Heartbeat(working, b.record.Ref, b.enqueuer, int(s.sent.Load())) // the next beat tries again
		}
	})
	err := s.prepare(working)
	if err == nil {
		err = s.send(working, startChunker(working, s.far, produce))
	}
	s.ringing.Wait()
	stop()
	beating.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.ledger.Leave(leaving, b.record.Ref, b.enqueuer, int(s.sent.Load())) // if this fails, the beat lapses
	switch {
	case errors.Is(err, ErrMismatch):
		err = fault.Advise(fmt.Errorf("%w, from chunk %d on", err, s.sent.Load()), "give the same input, or another batch id\n"+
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

// send works in rounds: all chunks that are ready are admitted in one call and
// then enqueued together, so a slow link costs round trips per round, not per chunk.
func (s *submission) send(ctx context.Context, chunks *chunker) error {
	var ready []task.Packed
	for {
		var err error
		if ready, err = chunks.take(ctx, ready); err != nil {
			return err
		}
		if len(ready) == 0 {
			return s.conn.Retry(ctx, func() error { return s.ledger.Seal(ctx, s.record.Ref, int(s.sent.Load())) })
		}
		admitted, err := s.admit(ctx, ready)
		if err != nil {
			return err
		}
		if err := s.sendTasks(ctx, admitted, ready); err != nil {
			return err
		}
		s.sent.Add(int64(admitted.count))
		for _, c := range ready[:admitted.count] {
			s.rows += c.Count
		}
		ready = chunks.release(ready, admitted.count)
	}
}

func (s *submission) sendTasks(ctx context.Context, a admission, chunks []task.Packed) error {
	if len(a.open) == 0 {
		return nil
	}
	var senders errgroup.Group
	if !s.far {
		senders.SetLimit(localSenders)
	}
	for _, c := range a.open {
		if c.IsParked() && a.before.Failures[c.Number] == "" {
			continue
		}
		senders.Go(func() error {
			return s.conn.Retry(ctx, func() error { return s.sendTask(ctx, a.before, c, chunks[c.Number-chunks[0].Number]) })
		})
	}
	err := senders.Wait()
	// Once a batch has some tasks, the workers send the others. They are nearer to Redis.
	if b := a.before; err == nil && b.Format.NamesFiles() && b.Open() < maxReady {
		err = s.conn.Retry(ctx, func() error { return s.ledger.SendDue(ctx, b.Ref) })
	}
	s.ringing.Go(func() { s.queue.Ring(ctx) })
	return err
}

func (s *submission) sendTask(ctx context.Context, b *ledger.Batch, c ledger.OpenChunk, chunk task.Packed) error {
	if c.Number < b.Chunks { // an earlier enqueuer admitted it
		return s.ledger.Revive(ctx, b, c)
	}
	return s.queue.Send(ctx, b.Kind(), b.Task(c), chunk.Payload)
}
