package pipeline

import (
	"context"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A Chunk is the Source of one page, whose grids lie in Redis.
type Chunk struct {
	task.Header
	// Fetch reads the chunk's data into buf. It returns nil if there is nothing left to do.
	Fetch func(ctx context.Context, buf *[]byte) ([]byte, error)
}

func (c Chunk) read(ctx context.Context, to *lane) error {
	p := newPage(0, c.Paths)
	if err := p.hold(ctx, to, c.Size); err != nil {
		return err
	}
	if err := fault.Catch(func() error { return c.fill(ctx, p) }); err != nil || len(p.Labels) == 0 {
		p.dropGrids()
		return err
	}
	to.Meter.AddRead(len(p.Labels), 0)
	return to.send(ctx, p)
}

func (c Chunk) fill(ctx context.Context, p *Page) error {
	data, err := c.Fetch(ctx, &p.data)
	if err != nil || data == nil {
		return err
	}
	chunk := task.Chunk{Grids: p.Grids, Labels: p.Labels}
	if err := chunk.Decode(data); err != nil {
		return err
	}
	p.Chunk, p.Grids, p.Labels = chunk.Header, chunk.Grids, chunk.Labels
	return nil
}
