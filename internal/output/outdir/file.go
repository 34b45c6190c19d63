package outdir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A fileWriter is one try at one file.
type fileWriter struct {
	*Writer
	ctx      context.Context
	turns    *semaphore.Weighted
	template task.Shard
	file     task.File
	out      task.Output
	options  Options

	input  *openInput // nil for a file that is only an error
	output *draft
	sink   sink
	filter record.Filter

	receipt   Receipt
	began     time.Time // later by as long as it has waited for its turn
	hasRows   bool      // even if that is only the error that there are no records
	bytesRead int64
}

// A sink is a record.Labelled or a record.Extended.
type sink interface {
	Add(*record.Record) error
	LeaveOut(*input.Record)
	Close() error
	// Headings may be called after Close.
	Headings() []record.Heading
	Abort()
}

func (f *fileWriter) write(mayExtend bool) (err error) {
	f.began = time.Now()
	f.receipt = Receipt{Input: f.file.Source, Counts: record.Counts{Rotations: map[int]int{}}}
	if f.filter, err = f.options.filter(); err != nil {
		return err
	}
	if !f.filter.TakesAll() {
		f.receipt.Kept = &record.Counts{Rotations: map[int]int{}}
	}
	if f.file.Err == nil {
		if f.input, err = f.open(); err != nil {
			return err
		}
		defer func() { f.input.File.Close() }()
	}
	if f.output, err = f.Folder.newDraft(f.ctx, f.out.Name); err != nil {
		return err
	}
	defer f.output.Abort()
	if err := f.explain(f.labelInTurn(mayExtend)); err != nil {
		return err
	}
	defer meter.From(f.ctx).Enter(meter.Writing)()
	if f.hasRows || !f.file.Walked {
		if err := f.output.publish(f.ctx, &f.receipt); err != nil {
			return err
		}
	}
	f.receipt.Seconds = time.Since(f.began).Round(time.Millisecond).Seconds()
	if err := f.Folder.writeReceipt(f.ctx, f.out, &f.receipt); err != nil {
		return err
	}
	if !f.output.MayLeaveTraces() {
		return nil
	}
	return f.Folder.cannotClean(f.Folder.dir.RemoveUnfinished(f.ctx, []string{f.out.Name}))
}

func (f *fileWriter) labelInTurn(mayExtend bool) error {
	if err := f.download(); err != nil {
		return err
	}
	asked := time.Now()
	if err := f.turns.Acquire(f.ctx, 1); err != nil {
		return err
	}
	defer f.turns.Release(1)
	f.began = f.began.Add(time.Since(asked))
	return f.label(mayExtend)
}

// label fills the output.
func (f *fileWriter) label(mayExtend bool) (err error) {
	format, _ := record.FormatOf(f.out.Name)
	to := record.Target{Out: f, Format: format, Dir: f.output.Dir()}
	job := pipeline.Files{Files: []task.File{f.file}, Root: f.Root, Template: f.template, KeepsInputs: true, Engine: f.Engine, Cache: f.Cache, Emit: f.add}
	if f.input != nil && f.input.isOnDisk {
		job.Root = f.input
	}
	reading := &job.Template.Options
	reading.KeepEmpty = true // it gets an output without records
	opts := record.LabelOptions{Fields: f.options.Fields, Paths: f.options.Paths, IsShard: true}
	if f.input != nil && format == record.Parquet {
		opts.Table = record.TableOf(&f.file.Part, f.input, *reading)
		opts.HasSchema = opts.Table != nil
	}
	if mayExtend && opts.HasSchema && f.options.KeepGrid && f.options.Fields == nil && f.filter.TakesAll() {
		f.input.Expect(0, f.file.Size)
		f.sink, err = record.NewExtended(to, f.input, opts)
	} else {
		reading.KeepFields, reading.KeepGrid = record.FieldsBehind(opts.Fields), f.options.KeepGrid
		f.sink, err = record.NewLabelled(to, opts)
	}
	if err != nil {
		return err
	}
	defer f.sink.Abort()
	if err := job.Run(f.ctx); err != nil {
		return err
	}
	if labelled, is := f.sink.(*record.Labelled); is && f.receipt.written().Grids > 0 {
		f.receipt.Unseen = labelled.Unseen()
	}
	if err := f.sink.Close(); err != nil {
		return err
	}
	f.receipt.Columns = f.sink.Headings()
	return nil
}

// Write passes bytes to the output. Copying, and the end of a table, take long and know no context.
func (f *fileWriter) Write(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	defer meter.From(f.ctx).Enter(meter.Writing)()
	return f.output.Write(p)
}

func (f *fileWriter) add(rows []record.Row, inputs []input.Record, read pipeline.Read) error {
	receipt, before := &f.receipt, f.receipt.Counts.Grids
	receipt.Skipped, receipt.Notes, receipt.CacheFailed, receipt.CacheFull = read.Skipped, read.Notes, read.CacheFailed, read.CacheFull
	receipt.Narrow = read.Narrow
	f.hasRows = f.hasRows || len(rows) > 0
	var r record.Record
	for i := range rows {
		r = record.Record{Row: &rows[i], Input: &inputs[i]}
		if none, is := errors.AsType[*field.NoRecords](r.Input.Err); is && r.Member == "" {
			f.sink.LeaveOut(&input.Record{Fields: none.Columns})
			continue
		}
		record.Count(&receipt.Counts, &r)
		if receipt.Kept != nil {
			if !f.filter.Takes(&r) {
				f.sink.LeaveOut(r.Input)
				continue
			}
			record.Count(receipt.Kept, &r)
		}
		if err := f.sink.Add(&r); err != nil {
			return err
		}
	}
	if f.OnRead != nil {
		f.OnRead(receipt.Counts.Grids-before, read.Bytes-f.bytesRead)
	}
	f.bytesRead = read.Bytes
	return nil
}

// explain returns why a file could not be labelled. The input comes first, since a failed read may have been taken for damage.
func (f *fileWriter) explain(err error) error {
	if f.ctx.Err() != nil {
		return f.ctx.Err()
	}
	if f.input != nil {
		if cause := f.input.check(); cause != nil {
			return pipeline.ReadError(&f.file, cause)
		}
	}
	if err == nil || errors.Is(err, input.ErrRead) || errors.Is(err, record.ErrCannotExtend) {
		return err
	}
	if ofDisk, is := errors.AsType[*fs.PathError](err); is {
		err = ofDisk // neither the record nor the temporary name matters
	}
	return f.Folder.cannotWrite(f.out.Name, cmp.Or(f.output.Err(), err))
}
