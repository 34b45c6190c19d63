package worker

import (
	"context"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/solve"
	"github.com/snakeq/snakeq/internal/task"
)

// A chunkScratch is the memory for one chunk. asynq reuses a task's slot while its
// handler may still run, so the handler borrows it, and no slot keeps it.
type chunkScratch struct {
	data  []byte
	chunk task.Chunk
	job   solve.Job
	rows  []byte
}

var chunkScratches = sync.Pool{New: func() any { return new(chunkScratch) }}

// doChunk turns a task whose grids lie in Redis into committed rows.
func (w *worker) doChunk(ctx context.Context, _ string, payload []byte) error {
	header, err := task.DecodeHeader(payload)
	if err != nil {
		return err
	}
	if !solve.IsLarge(header.Size) {
		s := chunkScratches.Get().(*chunkScratch)
		defer chunkScratches.Put(s)
		return w.solveChunk(ctx, header, s)
	}
	release, err := w.engine.Hold(ctx, header.Size)
	if err != nil {
		return err
	}
	s := new(chunkScratch)
	defer func() {
		*s = chunkScratch{}
		release()
	}()
	return w.solveChunk(ctx, header, s)
}

func (w *worker) solveChunk(ctx context.Context, header task.Header, s *chunkScratch) error {
	start := time.Now()
	data, err := redisconn.Fetch(ctx, w.conn, func() ([]byte, error) { return w.ledger.Data(ctx, header, &s.data) })
	if err != nil || data == nil {
		return err
	}
	c := &s.chunk
	if err := c.Decode(data); err != nil {
		return err
	}
	s.job.Grids, s.job.Paths, s.job.Cache = c.Grids, c.Paths, w.cacheFor(c.NoCache)
	if err := w.engine.Answer(ctx, &s.job); err != nil {
		return err
	}

	s.rows = c.Labels().AppendRows(s.rows[:0], s.job.Answers)
	tally := tallyOf(&s.job, c.Labels())
	first, err := redisconn.Fetch(ctx, w.conn, func() (bool, error) { return w.ledger.Commit(ctx, c.Header, s.rows, tally) })
	if first {
		w.conn.Log.Debug("chunk committed", "batch", c.Batch, "chunk", c.Number, "grids", c.Count, "cached", tally.Cached)
		w.report(tally, time.Since(start))
	}
	return err
}

// tallyOf counts a row for each label. Those that the job lacks are invalid.
func tallyOf(job *solve.Job, labels *task.Labels) *ledger.Tally {
	t := &ledger.Tally{CacheFailed: job.CacheFailed, CacheFull: job.CacheFull, Mismatched: labels.Mismatches(job.Answers)}
	t.AddInvalid(labels.Count() - len(job.Answers))
	for i := range job.Answers {
		t.Add(&job.Answers[i])
	}
	return t
}
