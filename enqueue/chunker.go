package enqueue

import (
	"context"
	"errors"
	"iter"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
)

// How far reading may run ahead of sending. Little is faster, since its memory is
// reused, until a round takes longer than reading that much.
const (
	maxReady            = 24
	nearAhead, farAhead = 6 << 20, 24 << 20
)

// A chunker makes a batch's chunks on a goroutine of its own, ahead of their sending.
type chunker struct {
	ready  chan task.Packed
	err    error // why ready was closed early
	spare  chan []byte
	ahead  int
	memory *semaphore.Weighted // of ahead
}

func startChunker(ctx context.Context, far bool, produce func(context.Context, *chunker) error) *chunker {
	c := &chunker{ready: make(chan task.Packed, maxReady), spare: make(chan []byte, 2*maxReady), ahead: nearAhead}
	if far {
		c.ahead = farAhead
	}
	c.memory = semaphore.NewWeighted(int64(c.ahead))
	go func() {
		defer close(c.ready)
		c.err = fault.Catch(func() error { return produce(ctx, c) })
	}()
	return c
}

// cutRecords cuts records into chunks. Unless the batch is eager, the cuts depend only on
// the records and the batch's parameters, so a resume makes the same ones. kept is nil unless it is to have each chunk's records.
func (c *chunker) cutRecords(ctx context.Context, batch *Batch, records iter.Seq[gridfile.Record], kept *keptRecords) error {
	b := batch.record
	builder := task.Builder{Paths: b.Paths}
	header := task.Header{Batch: b.Name, Generation: b.Generation, Paths: b.Paths, NoCache: b.NoCache}
	builder.Start(nil) // a small batch needs no large buffer
	cut := func() {
		if builder.Count() == 0 {
			return
		}
		chunk := builder.Pack(header)
		if kept != nil {
			kept.endChunk(ctx, header.Number)
		}
		header.Number++
		c.put(ctx, chunk)
		builder.Start(c.buffer(min(cap(chunk.Buffer), 2*chunkBytes)))
	}
	var flusher timing.Flusher
	if batch.eager {
		defer flusher.Start(cut)()
	}
	for rec := range records {
		// A full chunk waits for the next record, since a failed read may have cut its last one short.
		if rec.Err != nil && errors.Is(rec.Err, gridfile.ErrRead) {
			return rec.Err
		}
		flusher.Do(func() {
			if builder.Count() == b.ChunkGrids || builder.Size() >= b.ChunkBytes || builder.Size()+len(rec.Grid.PBM()) > b.ChunkBytes || kept.isFull() {
				cut()
			}
			builder.Add(task.LabelOf((*input.Record)(&rec)))
			if kept != nil {
				kept.add(&rec)
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	flusher.Do(cut)
	return ctx.Err()
}

// put waits until the chunk is within how far reading may run ahead, or ctx ends.
func (c *chunker) put(ctx context.Context, chunk task.Packed) {
	if c.memory.Acquire(ctx, c.weight(chunk)) != nil {
		return
	}
	select {
	case c.ready <- chunk:
	case <-ctx.Done():
	}
}

func (c *chunker) buffer(size int) []byte {
	select {
	case buf := <-c.spare:
		return buf
	default:
		return make([]byte, 0, size)
	}
}

func (c *chunker) weight(chunk task.Packed) int64 { return int64(min(len(chunk.Data), c.ahead)) }

// take adds the chunks that are ready to list. It waits for one if list is
// empty, and returns an empty list at the end of the input.
func (c *chunker) take(ctx context.Context, list []task.Packed) ([]task.Packed, error) {
	for len(list) == 0 || len(list) < maxReady && len(c.ready) > 0 {
		select {
		case chunk, ok := <-c.ready:
			if !ok {
				return nil, c.err
			}
			list = append(list, chunk)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return list, ctx.Err()
}

// release takes the first n chunks off list, and reuses their memory.
func (c *chunker) release(list []task.Packed, n int) []task.Packed {
	for _, chunk := range list[:n] {
		c.memory.Release(c.weight(chunk))
		if len(c.spare) < cap(c.spare) && chunk.Buffer != nil && cap(chunk.Buffer) <= 2*chunkBytes {
			c.spare <- chunk.Buffer
		}
	}
	return slices.Delete(list, 0, n)
}
