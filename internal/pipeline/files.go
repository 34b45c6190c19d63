package pipeline

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
)

const (
	localPageBytes, localPagesAhead = 64 << 10, 96
	// A shard is small, so that the cores end together, and few rows wait for the shard before.
	minShardBytes, maxShardBytes = 256 << 10, 8 << 20
)

// Files is a job that one process does by itself. It reads the same shards and pages as a fleet does.
type Files struct {
	Files []task.File
	// Root is what the files' paths lead from. With one, they must have their stamps. Without, they are opened as they were listed.
	Root storage.Opener
	// Template has the options of every shard.
	Template task.Shard
	// ShardBytes is the size to cut files into: 0 picks one, and below 0 none is cut.
	ShardBytes  int64
	KeepsInputs bool
	Engine      *Engine
	Cache       cache.Cache
	// Emit gets the rows of each page in order, and must not keep their slice.
	Emit func(rows []record.Row, inputs []input.Record, read Read) error
}

// Read is how much of the input has had its rows.
type Read struct {
	Bytes   int64
	Skipped int
	Notes   input.Notes
	// These are as in a Job.
	CacheFailed, CacheFull, Narrow int
}

// Run returns when every row has been emitted, or at the first file that cannot be read.
func (f Files) Run(ctx context.Context) error {
	plan := Plan{Mode: InProcess, Root: f.Root, Files: f.Files, Template: f.Template, Size: f.ShardBytes, KeepWhole: f.ShardBytes < 0}
	plan.HasStamps = f.Root != nil
	plan.Template.PageBytes = localPageBytes
	if plan.Size <= 0 {
		plan.Size = min(max(Weight(f.Files...)/int64(8*runtime.GOMAXPROCS(0)), minShardBytes), maxShardBytes)
	}
	sink := &rowSink{emit: f.Emit}
	return Pipeline{Engine: f.Engine, Cache: f.Cache, Sink: sink, PagesAhead: localPagesAhead}.Run(ctx, func(yield func(Source, error) bool) {
		for s, err := range plan.Shards(ctx) {
			if err == nil && int64(s.Number) < sink.voidUntil.Load() {
				continue
			}
			if !yield(&ShardSource{Shard: s, Mode: InProcess, Root: f.Root, KeepsInputs: f.KeepsInputs}, err) {
				return
			}
		}
	})
}

// A rowSink passes rows on in the process.
type rowSink struct {
	emit      func([]record.Row, []input.Record, Read) error
	voidUntil atomic.Int64 // shards below this number are void, but for the one that has made them so
	current   int          // that shard
	offset    Offset
	read      Read // its Bytes are those before the current shard
	rows      []record.Row
}

// Prepare cannot make the rows, since a range's indexes are known only once those before it have been read.
func (*rowSink) Prepare(*Page) {}

func (s *rowSink) Take(_ context.Context, p *Page) error {
	if p.Shard.Number != s.current && int64(p.Shard.Number) < s.voidUntil.Load() {
		return errSkipSource
	}
	if s.current = p.Shard.Number; p.TakesRest {
		s.voidUntil.Store(int64(p.Shard.Last + 1))
	}
	s.rows = s.rows[:0]
	for label, answer := range p.Rows() {
		s.offset.Apply(label)
		s.rows = append(s.rows, record.NewRow(label, answer))
	}
	s.read.Skipped += p.Skipped
	s.read.CacheFailed += p.CacheFailed
	s.read.CacheFull += p.CacheFull
	s.read.Narrow += p.Narrow
	s.read.Notes.Add(p.Notes)
	now := s.read
	now.Bytes += p.Bytes
	if p.Closing != nil {
		s.offset = s.offset.After(*p.Closing)
		s.read.Bytes += p.Shard.Bytes()
	}
	return s.emit(s.rows, p.Inputs, now)
}
