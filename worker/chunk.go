package worker

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A chunkTask is one task whose grids lie in Redis. It is the sink of their one page.
type chunkTask struct {
	*worker
	encoder
}

func (w *worker) doChunk(ctx context.Context, _ *claim, payload []byte) error {
	header, err := task.DecodeHeader(payload)
	if err != nil {
		return err
	}
	fetch := func(ctx context.Context, buf *[]byte) ([]byte, error) {
		defer meter.From(ctx).Enter(meter.WaitingForRedis)()
		return redisconn.Fetch(ctx, w.conn, func() ([]byte, error) { return w.ledger.Data(ctx, header, buf) })
	}
	return w.pipeline(chunkTask{worker: w}, header.NoCache).RunOne(ctx, pipeline.Chunk{Header: header, Fetch: fetch})
}

// Take implements pipeline.Sink.
func (t chunkTask) Take(ctx context.Context, p *pipeline.Page) error {
	defer meter.From(ctx).Enter(meter.WaitingForRedis)()
	tally := tallyOf(p)
	first, err := redisconn.Fetch(ctx, t.conn, func() (bool, error) { return t.ledger.Commit(ctx, p.Chunk, p.Encoded, tally) })
	if first {
		t.conn.Log.Debug("chunk committed", "batch", p.Chunk.Batch, "chunk", p.Chunk.Number, "grids", tally.Done, "cached", tally.Cached)
		t.report(tally, time.Since(p.Began))
	}
	return err
}

// An encoder prepares pages as Redis stores them.
type encoder struct{}

// Prepare implements pipeline.Sink.
func (encoder) Prepare(p *pipeline.Page) { p.Encoded = task.AppendRows(p.Encoded, p.Labels, p.Answers) }

func tallyOf(p *pipeline.Page) *ledger.Tally {
	t := &ledger.Tally{CacheFailed: p.CacheFailed, CacheFull: p.CacheFull, Skipped: p.Skipped, Narrow: p.Narrow}
	for label, answer := range p.Rows() {
		t.Add(label, answer)
	}
	return t
}
