package api

import (
	"context"
	"encoding/json"
	"io"
	"iter"

	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/worker"
)

// This file uses each Go name that docs/library.md or an example shows, with its type. It is never run: the compiler is the check.
// Add a line when the manual shows a new name. To change a line is to break users' programs, which needs an upgrade step in CHANGELOG.md.

// is compiles if the values can be assigned to the wanted type.
func is[wanted any](...wanted) {}

type (
	ctx     = context.Context
	records = iter.Seq[gridfile.Record]
	emit    = func([]enqueue.Row) error
)

// Grids, files and the solver.
func _(input *gridfile.Reader, s *solver.Solver, result solver.Result, record gridfile.Record, opts gridfile.Options) {
	is[func([][]int) (grid.Grid, error)](grid.FromCells)
	is[func(rows, cols int, bits []byte) (grid.Grid, error)](grid.FromBits)

	is[func([]string, gridfile.Options) (*gridfile.Reader, error)](gridfile.Open)
	is[func(string, io.Reader, gridfile.Options) (*gridfile.Reader, error)](gridfile.OpenReader)
	is[func() records](input.All)
	is[string](record.ID, opts.KeepFields)
	is[grid.Grid](record.Grid)

	is[func(grid.Grid) solver.Result](s.Solve, s.Route)
	is[int](result.Moves)
	is[string](result.Path)
	is[solver.Outcome](solver.Solved)
}

// A store and a worker. One value names the store for a client and for a worker.
func _(opts worker.Options, chunk worker.Chunk, client enqueue.Options, redis enqueue.Redis) {
	is[func() (enqueue.Redis, func(), error)](embedded.Start)
	is[worker.Redis](redis, opts.Redis, client.Redis)
	is[string](redis.URL, opts.DataRoot, opts.OutputRoot)

	is[func(ctx, worker.Options) error](worker.Run)
	is[func(worker.Chunk)](opts.OnChunk)
	is[map[solver.Outcome]int](chunk.Outcomes)
}

// Submitting.
func _(client *enqueue.Client, batch *enqueue.Batch, opts enqueue.BatchOptions, share enqueue.ShareOptions) {
	is[func(ctx, enqueue.Options) (*enqueue.Client, error)](enqueue.Connect)
	is[func() error](client.Close)
	is[func(ctx, enqueue.BatchOptions) (*enqueue.Batch, error)](client.Open)
	is[func() string](batch.ID)
	is[func(ctx, ...grid.Grid) error](batch.SubmitGrids)
	is[func(ctx, func(add func(gridfile.Record) error) error) error](batch.SubmitFunc)
	is[func(ctx, records) error](batch.Submit)

	is[func(*gridfile.Reader, enqueue.ShareOptions) (*enqueue.Shared, error)](enqueue.Share)
	is[string](share.DataRoot)
	is[*enqueue.Shared](opts.Shared)
	is[func(ctx) error](batch.SubmitShared)
}

// Rows.
func _(client *enqueue.Client, batch *enqueue.Batch, opts enqueue.ResultsOptions, row enqueue.Row) {
	is[func(ctx, *gridfile.Reader, enqueue.SolveOptions, emit) error](enqueue.Solve)
	is[func(ctx, string, enqueue.ResultsOptions, emit) error](client.Results)
	is[func(ctx, records, enqueue.ResultsOptions, func([]enqueue.Row, []gridfile.Record) error) error](batch.Solve)
	is[func(ctx, records, enqueue.AnswerOptions, emit) (int, error)](client.Answer)
	is[bool](opts.Wait, opts.Discard)
	is[func() error](opts.BeforeDiscard)

	is[json.Marshaler](row)
	is[string](row.Source, row.ID)
	is[int](row.Index, row.Moves)
	is[solver.Outcome](row.Outcome)
}

// Following a batch.
func _(client *enqueue.Client) {
	is[func(ctx, string, func(enqueue.Status)) (enqueue.Status, error)](client.Wait)
	is[func(ctx) ([]enqueue.Task, error)](client.Tasks)
	is[func(ctx, string, int) ([]enqueue.Failure, int, error)](client.Failures)
	is[func(ctx, string) error](client.Retry)
}

// Labelling a dataset.
func _(job *enqueue.LabelJob, opts enqueue.LabelOptions, written enqueue.WrittenOptions, summary enqueue.LabelSummary) {
	is[func(ctx, []string, enqueue.LabelOptions) (*enqueue.LabelJob, error)](enqueue.NewLabelJob)
	is[func(ctx, *enqueue.Client, enqueue.WrittenOptions) (string, error)](job.Submit)
	is[func(ctx) (enqueue.LabelSummary, error)](job.Run, job.Wait)
	is[string](opts.OutputDir, written.DataRoot, written.OutputRoot)
	is[[]string](opts.Fields)
	is[int](summary.Files, summary.Counts.Solved)
}

// Errors.
func _() {
	is[error](enqueue.ErrUnknown, enqueue.ErrUnreadable, enqueue.ErrCancelled, enqueue.ErrMismatch, enqueue.ErrOptions, enqueue.ErrNoRows)
	is[error](enqueue.ErrFull, enqueue.ErrIncomplete, enqueue.ErrNeedsResume, enqueue.ErrNeedsRetry)
	is[error](enqueue.ErrSettings, enqueue.ErrUnavailable, enqueue.ErrRefused)
	is[error](worker.ErrSettings, worker.ErrUnavailable, worker.ErrRefused)
}
