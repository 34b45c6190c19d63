package enqueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// maxOpen bounds a batch's open chunks, which a worker reads every second.
const maxOpen = 4096

// An admission is the first of some chunks, which the ledger has taken.
type admission struct {
	before *ledger.Batch
	count  int
	open   []ledger.OpenChunk
}

// admit is the back pressure: it waits until at least the first chunk has been admitted.
func (s *submission) admit(ctx context.Context, chunks []task.Packed) (admission, error) {
	s.waiter.progress()
	var lastHope time.Time
	for {
		var a admission
		var memory *room.Reading // set if memory is what is lacking
		err := s.conn.Retry(ctx, func() (err error) {
			a, memory, err = s.tryAdmit(ctx, chunks)
			return err
		})
		if err != nil || a.count > 0 {
			return a, err
		}

		b := a.before
		switch {
		case b.Open() > 0 && !b.Runnable():
			return a, incomplete(b)
		case memory == nil:
			// The batch has its fill of waiting chunks, or it is another enqueuer's turn.
		case !memory.CouldEverFit(chunks[0]):
			return a, fmt.Errorf("%w: a chunk of %s needs a maxmemory of four times that, and it has %s",
				ErrFull, megabytes(int64(len(chunks[0].Data))), megabytes(memory.Limit))
		case lastHope.IsZero() || memory.WillFit(chunks[0]) || s.readerMayMakeRoom(ctx, b):
			lastHope = time.Now()
		case time.Since(lastHope) > s.conn.Timings.Grace: // Redis has had time to shrink its buffers
			return a, fault.Advise(fmt.Errorf("%w: %s of %s are in use or owed to rows",
				ErrFull, megabytes(memory.Used+memory.Growth), megabytes(memory.Limit)), freeAdvice)
		}
		if err := s.waiter.pause(ctx, b, memory != nil && b.Open() == 0); err != nil {
			return a, err
		}
	}
}

// tryAdmit admits as many chunks as fit now. If none does for lack of memory, it returns the reading.
func (s *submission) tryAdmit(ctx context.Context, chunks []task.Packed) (a admission, lacking *room.Reading, err error) {
	b, err := s.ledger.Reread(ctx, s.record.Ref)
	switch {
	case err != nil:
		return a, nil, err
	case b.State == ledger.Cancelled:
		return a, nil, ErrCancelled
	case b.Damage != "":
		return a, nil, incomplete(b)
	}
	a.before = b
	// Chunks that the ledger knows had their room when they were first admitted.
	known := min(max(b.Chunks-chunks[0].Number, 0), len(chunks))
	fresh := withinBacklog(b, s.backlog, chunks[known:])
	count := known
	if len(fresh) > 0 && known == 0 {
		if s.conn.HasLimit() {
			myTurn, err := s.gauge.TakeTurn(ctx, s.enqueuer)
			if err != nil || !myTurn {
				return a, nil, err
			}
			defer s.gauge.EndTurn(ctx, s.enqueuer)
		}
		reading, err := s.gauge.Read(ctx, func(r room.Reading) bool { return r.FitChunks(fresh) == len(fresh) })
		if err := errors.Join(err, reading.Unsafe()); err != nil {
			return a, nil, err
		}
		count = reading.FitChunks(fresh)
		if count == 0 && b.Open() == 0 && reading.FitsAlone(fresh[0]) {
			count = 1
		}
		if count == 0 {
			return a, &reading, nil
		}
		defer s.gauge.Reserve(ctx, fresh[:count])
	}
	if count == 0 {
		return a, nil, nil
	}
	a.open, err = s.ledger.Admit(ctx, b, s.rows, chunks[:count])
	if err == nil {
		a.count = count
	}
	return a, nil, err
}

// withinBacklog returns the chunks that keep a batch within its own bounds. One may always wait.
func withinBacklog(b *ledger.Batch, maxBacklog int64, chunks []task.Packed) []task.Packed {
	backlog := b.Backlog
	for n, c := range chunks {
		backlog += int64(len(c.Data))
		if open := b.Open() + n; open > 0 && (backlog > maxBacklog || open >= maxOpen) {
			return chunks[:n]
		}
	}
	return chunks
}

// readerMayMakeRoom reports whether the batch has rows that a reader is going to free. A
// shared batch always waits, since a reader that drains it may yet come.
func (s *submission) readerMayMakeRoom(ctx context.Context, b *ledger.Batch) bool {
	switch {
	case b.Chunks == 0:
		return false
	case b.Format == ledger.Shared:
		return true
	case !b.Drained || b.Open() > 0:
		return b.Drained
	}
	last, err := s.ledger.Rows(ctx, b.Ref, []int{b.Chunks - 1})
	return err != nil || last[0] != nil
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/(1<<20)) }
