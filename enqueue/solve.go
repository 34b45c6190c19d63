package enqueue

import (
	"context"
	"log/slog"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// SolveOptions configure [Solve]. The zero value is the default.
type SolveOptions struct {
	// Paths asks for one shortest route for each solved grid.
	Paths bool
	// NoCache solves every grid, even one that has come before. Default: a cache of 8 MB, for this call.
	NoCache bool
	// Split is the size in bytes to cut files into; below 0 never cuts one. Default: a size that suits the cores.
	Split int64
	// OnStatus is called before each emit. Only Done, Bytes, BytesDone, Narrow, Skipped and Notes are set. Bytes is 0 for a stream.
	OnStatus func(Status)
	// OnRecords is called before each emit with the record of each row, for its grid. It must not keep their slice.
	OnRecords func([]gridfile.Record)
}

// Solve does a whole job in this process, on every core and without Redis. It passes the
// rows to emit as [Client.Results] would, and a stream's rows as its records arrive. It stops
// at a file that cannot be read, with an error that is [gridfile.ErrRead].
func Solve(ctx context.Context, files *gridfile.Reader, opts SolveOptions, emit func([]Row) error) error {
	reader := (*input.Reader)(files)
	job := pipeline.Files{
		Template: task.Shard{Paths: opts.Paths, Options: reader.Options()}, ShardBytes: opts.Split,
		Engine: pipeline.NewEngine(slog.New(slog.DiscardHandler)), Cache: new(cache.Memory), KeepsInputs: opts.OnRecords != nil,
	}
	if opts.NoCache {
		job.Cache = cache.None{}
	}
	var status Status
	hasStream := false
	job.Files = make([]task.File, 0, len(reader.Files()))
	for _, part := range reader.Files() {
		job.Files = append(job.Files, task.File{Part: part})
		status.Bytes += part.Size
		hasStream = hasStream || part.Size < 0
	}
	if hasStream {
		status.Bytes = 0
	}
	var rows []Row
	var records []gridfile.Record
	unlisted := record.CountsOf(reader)
	job.Emit = func(p *pipeline.Page, soFar record.Counts) error {
		rows = pipeline.AppendRows(rows[:0], p)
		soFar.Add(unlisted)
		status.Done += len(rows)
		status.BytesDone, status.Narrow, status.Skipped, status.Notes = soFar.Bytes, soFar.Narrow, soFar.Skipped, soFar.Notes
		if opts.OnStatus != nil {
			opts.OnStatus(status)
		}
		if len(rows) == 0 {
			return nil
		}
		if opts.OnRecords != nil {
			records = records[:0]
			for i := range p.Inputs {
				records = append(records, gridfile.Record(p.Inputs[i]))
			}
			opts.OnRecords(records)
		}
		return emit(rows)
	}
	return job.Run(ctx)
}
