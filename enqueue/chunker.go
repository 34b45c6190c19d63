package enqueue

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
)

// How far reading may run ahead of sending. Little is faster, since its memory is
// reused, until a round takes longer than reading that much.
const (
	maxReady            = 24
	nearAhead, farAhead = 6 << 20, 24 << 20
)

// A chunker cuts records into chunks, on a goroutine of its own. The cuts depend
// only on the records and the batch's parameters, so a resume makes the same ones.
type chunker struct {
	ready  chan task.Packed
	spare  chan []byte
	ahead  int
	memory *semaphore.Weighted // of ahead
}

func startChunker(ctx context.Context, b *store.Batch, far bool, records iter.Seq[gridfile.Record]) *chunker {
	ahead := nearAhead
	if far {
		ahead = farAhead
	}
	c := &chunker{make(chan task.Packed, maxReady), make(chan []byte, 2*maxReady), ahead, semaphore.NewWeighted(int64(ahead))}
	go c.run(ctx, b, records)
	return c
}

func (c *chunker) run(ctx context.Context, b *store.Batch, records iter.Seq[gridfile.Record]) {
	defer close(c.ready)
	var builder task.Builder
	header := task.Header{Batch: b.Name, Generation: b.Generation, Paths: b.Paths}
	builder.Start(nil) // a small batch needs no large buffer
	cut := func() {
		chunk := builder.Pack(header)
		if header.Number++; c.memory.Acquire(ctx, c.weight(chunk)) == nil {
			select {
			case c.ready <- chunk:
			case <-ctx.Done():
			}
		}
		if len(c.spare) > 0 {
			builder.Start(<-c.spare)
		} else {
			builder.Start(make([]byte, 0, min(cap(chunk.Buffer), 2*chunkBytes)))
		}
	}
	for rec := range records {
		if builder.Count() > 0 && builder.Size()+len(rec.Grid.PBM()) > b.ChunkBytes {
			cut()
		}
		if builder.Add(labelOf(rec)); builder.Count() == b.ChunkGrids || builder.Size() >= b.ChunkBytes {
			cut()
		}
		if ctx.Err() != nil {
			return
		}
	}
	if builder.Count() > 0 {
		cut()
	}
}

// labelOf gives a record either a grid or an error, never both or neither.
func labelOf(rec gridfile.Record) (task.Label, grid.Grid) {
	label := task.Label{Source: rec.Source, Member: rec.Member, Index: max(rec.Index, 0), ID: rec.ID, Expected: rec.Expected}
	switch {
	case rec.Err != nil:
		label.Error = cmp.Or(rec.Err.Error(), "unreadable")
	case rec.Grid.Rows() == 0:
		label.Error = "the record has no grid"
	default:
		return label, rec.Grid
	}
	return label, grid.Grid{}
}

func (c *chunker) weight(chunk task.Packed) int64 { return int64(min(len(chunk.Data), c.ahead)) }

// take adds the chunks that are ready to list. It waits for one if list is
// empty, and returns an empty list at the end of the records.
func (c *chunker) take(ctx context.Context, list []task.Packed) []task.Packed {
	for len(list) == 0 || len(list) < maxReady && len(c.ready) > 0 {
		select {
		case chunk, ok := <-c.ready:
			if !ok {
				return list
			}
			list = append(list, chunk)
		case <-ctx.Done():
			return list
		}
	}
	return list
}

// release takes the first n chunks off list, and reuses their memory.
func (c *chunker) release(list []task.Packed, n int) []task.Packed {
	for _, chunk := range list[:n] {
		c.memory.Release(c.weight(chunk))
		if len(c.spare) < cap(c.spare) && cap(chunk.Buffer) <= 2*chunkBytes {
			c.spare <- chunk.Buffer
		}
	}
	return slices.Delete(list, 0, n)
}
