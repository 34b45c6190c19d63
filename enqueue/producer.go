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

// A producer makes a batch's tasks on a goroutine of its own, ahead of their sending.
type producer struct {
	ready  chan task.Packed
	err    error // why ready was closed early
	spare  chan []byte
	ahead  int
	memory *semaphore.Weighted // of ahead
}

func startProducer(ctx context.Context, far bool, produce func(context.Context, *producer) error) *producer {
	p := &producer{ready: make(chan task.Packed, maxReady), spare: make(chan []byte, 2*maxReady), ahead: nearAhead}
	if far {
		p.ahead = farAhead
	}
	p.memory = semaphore.NewWeighted(int64(p.ahead))
	go func() {
		defer close(p.ready)
		p.err = fault.Catch(func() error { return produce(ctx, p) })
	}()
	return p
}

// cutRecords cuts records into chunks. Unless the batch is eager, the cuts depend only on
// the records and the batch's parameters, so a resume makes the same ones. kept is nil unless it is to have each chunk's records.
func (p *producer) cutRecords(ctx context.Context, batch *Batch, records iter.Seq[gridfile.Record], kept *keptRecords) error {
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
		p.put(ctx, chunk)
		builder.Start(p.buffer(min(cap(chunk.Buffer), 2*chunkBytes)))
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

// put waits until the task is within how far reading may run ahead, or ctx ends.
func (p *producer) put(ctx context.Context, t task.Packed) {
	if p.memory.Acquire(ctx, p.weight(t)) != nil {
		return
	}
	select {
	case p.ready <- t:
	case <-ctx.Done():
	}
}

func (p *producer) buffer(size int) []byte {
	select {
	case buf := <-p.spare:
		return buf
	default:
		return make([]byte, 0, size)
	}
}

func (p *producer) weight(t task.Packed) int64 { return int64(min(len(t.Data), p.ahead)) }

// take adds the tasks that are ready to list. It waits for one if list is
// empty, and returns an empty list at the end of the input.
func (p *producer) take(ctx context.Context, list []task.Packed) ([]task.Packed, error) {
	for len(list) == 0 || len(list) < maxReady && len(p.ready) > 0 {
		select {
		case t, ok := <-p.ready:
			if !ok {
				return nil, p.err
			}
			list = append(list, t)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return list, ctx.Err()
}

// release takes the first n tasks off list, and reuses their memory.
func (p *producer) release(list []task.Packed, n int) []task.Packed {
	for _, t := range list[:n] {
		p.memory.Release(p.weight(t))
		if len(p.spare) < cap(p.spare) && t.Buffer != nil && cap(t.Buffer) <= 2*chunkBytes {
			p.spare <- t.Buffer
		}
	}
	return slices.Delete(list, 0, n)
}
