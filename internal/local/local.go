// Package local solves files in this process, on every core and without a store. It reads
// the same shards and pages as a fleet does, and passes their rows on in order.
package local

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/shard"
	"github.com/snakeq/snakeq/internal/solve"
	"github.com/snakeq/snakeq/internal/task"
)

const (
	// maxUnprinted bounds the bytes of rows that wait for their turn, or for a slow reader.
	maxUnprinted = 24 << 20
	pageBytes    = 64 << 10
	// A shard is small, so that the cores end together, and few rows wait for the shard before.
	minShardBytes, maxShardBytes = 256 << 10, 16 << 20
)

// A Job is files to solve.
type Job struct {
	Files []task.File
	// Template has the options of every shard.
	Template task.Shard
	// ShardBytes is the size to cut files into: 0 picks one, and below 0 none is cut.
	ShardBytes int64
	Engine     *solve.Engine
	Cache      cache.Cache
	// OnRecords, if set, gets the records of the rows before each Emit.
	OnRecords func([]gridfile.Record)
	// Emit gets the rows in order, and must not keep the slice.
	Emit func(rows []task.Row, p Progress) error
}

// Progress is how much of the input has had its rows.
type Progress struct {
	Bytes   int64
	Skipped int
	Notes   gridfile.Notes
}

// A result is a page, whose rows are there once solved is closed.
type result struct {
	shard.Progress
	closing *task.Closing
	skipped int
	notes   gridfile.Notes
	records []gridfile.Record
	weight  int64 // of those

	solved chan struct{}
	rows   []byte
	err    error
}

// A reading is a shard that has been started.
type reading struct {
	task.Shard
	results chan *result
	err     error // why results was closed early
	stop    context.CancelFunc
	memory  *semaphore.Weighted // of the records in results
}

type run struct {
	Job
	readings  chan *reading // in order
	printed   chan struct{} // one for each reading that has had all its rows
	readers   chan struct{} // one for each shard that is being read
	unsolved  chan struct{} // one for each page that holds its grids
	voidUntil atomic.Int64  // shards below this number need not start
}

// Run returns when every row has been emitted, or at the first file that cannot be read.
// It does not wait for a goroutine that is stuck reading a stream.
func Run(ctx context.Context, job Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cores := runtime.GOMAXPROCS(0)
	r := &run{
		Job: job, readings: make(chan *reading, 2*cores), printed: make(chan struct{}, 2*cores),
		readers: make(chan struct{}, cores), unsolved: make(chan struct{}, cores+1),
	}
	go r.startAll(ctx, r.plan(cores))
	return r.emitAll(ctx)
}

func (r *run) plan(cores int) shard.Plan {
	p := shard.Plan{Files: r.Files, Template: r.Template, Size: r.ShardBytes, KeepWhole: r.ShardBytes < 0}
	p.Template.PageBytes = pageBytes
	if p.Size <= 0 {
		p.Size = min(max(shard.Weight(r.Files...)/int64(8*cores), minShardBytes), maxShardBytes)
	}
	return p
}

func (r *run) startAll(ctx context.Context, plan shard.Plan) {
	defer close(r.readings)
	ahead := 0 // readings that have not had all their rows
	for s, err := range plan.Shards(ctx) {
		if err == nil && int64(s.Number) < r.voidUntil.Load() {
			continue
		}
		// A stream starts only in its turn, since it may be named twice.
		most := cap(r.readings) - 1
		if err == nil && s.Files[0].Size < 0 {
			most = 0
		}
		for ; ahead > most; ahead-- {
			if !receive(ctx, r.printed) {
				return
			}
		}
		ahead++
		reading := &reading{Shard: s, err: err, results: make(chan *result, max(maxUnprinted/pageBytes/cap(r.readings), 2))}
		reading.memory = semaphore.NewWeighted(r.maxRecordBytes())
		var readingCtx context.Context
		readingCtx, reading.stop = context.WithCancel(ctx)
		r.readings <- reading
		if err != nil || !send(ctx, r.readers, struct{}{}) {
			close(reading.results)
			return
		}
		go func() {
			reader := shard.Reader{Shard: s, KeepsRecords: r.OnRecords != nil, Emit: func(p *shard.Page) error { return r.startPage(readingCtx, reading, p) }}
			reading.err = reader.Run(readingCtx)
			close(reading.results)
			<-r.readers
		}()
	}
}

// maxRecordBytes is for one reading.
func (r *run) maxRecordBytes() int64 { return int64(maxUnprinted / cap(r.readings)) }

// startPage solves a page on a goroutine of its own, so that even one file keeps several cores busy.
func (r *run) startPage(ctx context.Context, reading *reading, p *shard.Page) error {
	res := &result{Progress: p.Progress, closing: p.Closing, skipped: p.Skipped, notes: p.Notes, solved: make(chan struct{})}
	res.records, res.weight = p.Records, min(int64(p.RecordBytes), r.maxRecordBytes())
	if reading.memory.Acquire(ctx, res.weight) != nil || !send(ctx, reading.results, res) || !send(ctx, r.unsolved, struct{}{}) {
		return ctx.Err()
	}
	release, err := r.Engine.Hold(ctx, p.GridBytes())
	if err != nil {
		<-r.unsolved
		return err
	}
	go func() {
		p.Cache = r.Cache
		if res.err = r.Engine.Answer(ctx, &p.Job); res.err == nil {
			res.rows = p.Encode()
		}
		p.Release()
		close(res.solved)
		release()
		<-r.unsolved
	}()
	return nil
}

func (r *run) emitAll(ctx context.Context) error {
	e := emitter{run: r}
	for {
		select {
		case reading, more := <-r.readings:
			if !more {
				return ctx.Err()
			}
			err := e.emitShard(ctx, reading)
			reading.stop()
			if err != nil {
				return err
			}
			r.printed <- struct{}{}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An emitter is the place that the rows have come to.
type emitter struct {
	*run
	offset   shard.Offset
	progress Progress // at the start of the current shard, but for Skipped and Notes
	rows     []task.Row
}

func (e *emitter) emitShard(ctx context.Context, reading *reading) error {
	if reading.Files != nil && int64(reading.Number) < e.voidUntil.Load() {
		return nil
	}
	for {
		var res *result
		select {
		case res = <-reading.results:
		case <-ctx.Done():
			return ctx.Err()
		}
		if res == nil {
			return errors.Join(reading.err, ctx.Err())
		}
		if res.TakesRest {
			e.voidUntil.Store(int64(reading.Last + 1))
		}
		if err := e.emitPage(ctx, res); err != nil {
			return err
		}
		reading.memory.Release(res.weight)
		if res.closing != nil {
			e.offset = e.offset.After(*res.closing)
			e.progress.Bytes += reading.Bytes()
			return nil
		}
	}
}

func (e *emitter) emitPage(ctx context.Context, res *result) (err error) {
	if !receive(ctx, res.solved) {
		return ctx.Err()
	}
	if res.err != nil {
		return res.err
	}
	if e.rows, err = task.DecodeRows(e.rows[:0], res.rows); err != nil {
		return err
	}
	e.offset.Apply(e.rows)
	e.progress.Skipped += res.skipped
	e.progress.Notes.Add(res.notes)
	if e.OnRecords != nil {
		e.OnRecords(res.records)
	}
	return e.Emit(e.rows, Progress{e.progress.Bytes + res.Bytes, e.progress.Skipped, e.progress.Notes})
}

// send and receive return false if ctx ends first.
func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive(ctx context.Context, from <-chan struct{}) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}
