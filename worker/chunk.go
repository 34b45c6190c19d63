package worker

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A chunkTask is one task whose grids lie in Redis. It is the sink of their one page.
type chunkTask struct {
	*worker
	encoder
	meter *meter.Meter
}

func (w *worker) doChunk(ctx context.Context, c *claim, payload []byte) error {
	header, err := task.DecodeHeader(payload)
	if err != nil {
		return err
	}
	fetch := func(ctx context.Context, buf *[]byte) ([]byte, error) {
		defer c.meter.Enter(meter.WaitingForRedis)()
		return redisconn.Fetch(ctx, w.conn, func() ([]byte, error) { return w.ledger.Data(ctx, header, buf) })
	}
	t := chunkTask{worker: w, meter: c.meter}
	return w.pipeline(t, header.NoCache, c.meter).RunOne(ctx, pipeline.Chunk{Header: header, Fetch: fetch})
}

// Take implements pipeline.Sink.
func (t chunkTask) Take(ctx context.Context, p *pipeline.Page) error {
	defer t.meter.Enter(meter.WaitingForRedis)()
	counts := countsOf(p)
	first, err := redisconn.Fetch(ctx, t.conn, func() (bool, error) { return t.ledger.Commit(ctx, p.Chunk, p.Encoded, counts) })
	if first {
		t.conn.Log.Debug("chunk committed", "batch", p.Chunk.Batch, "chunk", p.Chunk.Number, "grids", counts.Grids, "cached", counts.Cached)
		t.report(counts, time.Since(p.Began))
	}
	return err
}

// An encoder prepares pages as Redis stores them.
type encoder struct{}

// Prepare implements pipeline.Sink.
func (encoder) Prepare(p *pipeline.Page) { p.Encoded = task.AppendRows(p.Encoded, p.Labels, p.Answers) }

func countsOf(p *pipeline.Page) *record.Counts {
	counts := ledger.NewCounts()
	counts.Add(p.InputCounts())
	for label, answer := range p.Rows() {
		counts.AddRow(new(record.NewRow(label, answer)))
	}
	return counts
}
