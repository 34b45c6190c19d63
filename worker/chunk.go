package worker

import (
	"context"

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
	*claim
}

func (w *worker) doChunk(ctx context.Context, c *claim) error {
	header, err := task.DecodeHeader(c.Payload)
	if err != nil {
		return err
	}
	fetch := func(ctx context.Context, buf *[]byte) ([]byte, error) {
		defer c.meter.Enter(meter.WaitingForRedis)()
		return redisconn.Fetch(ctx, w.conn, func() ([]byte, error) {
			return w.ledger.Input(ctx, c.ref, header.Number, header.Size+task.MaxHeader, buf)
		})
	}
	t := chunkTask{worker: w, claim: c}
	return w.pipeline(t, header.NoCache, c.meter).RunOne(ctx, pipeline.Chunk{Header: header, Fetch: fetch})
}

// Take implements pipeline.Sink.
func (t chunkTask) Take(ctx context.Context, p *pipeline.Page) error {
	defer t.meter.Enter(meter.WaitingForRedis)()
	_, err := t.commit(ctx, t.ref, p.Began, ledger.Commit{
		Task: p.Chunk.Number, Digest: p.Chunk.Digest, Rows: p.Encoded, Counts: countsOf(p),
		Closing: &task.Closing{Pages: 1, Rows: len(p.Labels)}, Force: true,
	})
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
