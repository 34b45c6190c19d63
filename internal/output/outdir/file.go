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
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// A fileWriter is one try at one file.
type fileWriter struct {
	*Writer
	ctx      context.Context
	cores    *semaphore.Weighted
	template task.Shard
	file     task.File
	out      task.Output
	options  Options

	input  *openInput // nil for a file that is only an error
	output *draft
	labels export.Labels
	export export.Export
	rows   []record.Row
	read   record.Counts // that the rows do not show

	receipt   Receipt
	began     time.Time // later by as long as it has waited for a core
	hasRows   bool      // even if that is only the error that there are no records
	bytesRead int64
}

func (f *fileWriter) write(mayCopy bool) (err error) {
	f.began = time.Now()
	f.receipt = Receipt{Input: f.file.Source}
	f.export.Counts.Rotations = map[int]int{}
	if f.export.Filter, err = f.options.filter(); err != nil {
		return err
	}
	if !f.export.Filter.TakesAll() {
		f.export.Kept = &record.Counts{Rotations: map[int]int{}}
	}
	if f.file.Err == nil {
		if f.input, err = f.open(); err != nil {
			return err
		}
		defer func() { f.input.Close() }() // a download may replace its file
	}
	if f.output, err = f.Folder.newDraft(f.ctx, f.out.Name); err != nil {
		return err
	}
	defer f.output.Abort()
	f.output.meter = f.Meter
	if err := f.explain(f.labelOnCore(mayCopy)); err != nil {
		return err
	}
	defer f.Meter.Enter(meter.Writing)()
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

func (f *fileWriter) labelOnCore(mayCopy bool) error {
	if err := f.download(); err != nil {
		return err
	}
	asked := time.Now()
	if err := f.cores.Acquire(f.ctx, 1); err != nil {
		return err
	}
	defer f.cores.Release(1)
	f.began = f.began.Add(time.Since(asked))
	return f.label(mayCopy)
}

// label fills the output.
func (f *fileWriter) label(mayCopy bool) error {
	file := f.file
	file.KeepEmpty = true // it gets an output without records
	if f.input != nil {
		file.Opened = f.input
	}
	job := pipeline.Files{
		Template: f.template, HasStamps: true, KeepsInputs: true,
		Engine: f.Engine, Cache: f.Cache, Meter: f.Meter, Emit: f.add,
	}
	reading := &job.Template.Options
	reading.KeepFields, reading.KeepGrid = record.FieldsBehind(f.options.Fields), f.options.KeepGrid

	format, _ := record.FormatOf(f.out.Name)
	labels, isCopy, err := export.Label(f.ctx, record.Target{Out: f, Format: format.Name, Dir: f.output.TempDir()}, export.Dataset{
		Files: []input.Part{file.Part}, Reading: *reading, MayCopy: mayCopy && f.export.TakesAll(),
		Options: record.LabelOptions{Fields: f.options.Fields, Paths: f.options.Paths, IsShard: true},
	})
	if err != nil {
		return err
	}
	defer labels.Abort()
	f.labels, f.export.Sink = labels, unflushed{labels}
	if isCopy {
		reading.KeepFields, reading.KeepGrid = "", false
	}
	if f.input != nil && !f.input.isLocal {
		file.Opened = nil // each range needs requests of its own
	}
	job.Files = []task.File{file}
	if err := job.Run(f.ctx); err != nil {
		return err
	}
	if f.export.Written > 0 {
		f.receipt.Unseen = labels.Unseen()
	}
	if err := labels.Close(); err != nil {
		return err
	}
	f.receipt.Columns, f.receipt.Counts, f.receipt.Kept = labels.Headings(), f.export.Counts, f.export.Kept
	f.read.Bytes = 0 // the job adds the size of the whole file
	f.receipt.Counts.Add(f.read)
	return nil
}

// unflushed keeps its buffer until that is full, since nobody reads an output before it has its name.
type unflushed struct{ export.Labels }

func (unflushed) Flush() error { return nil }

// Write passes bytes to the output. It checks the context, since copying a file and ending a table take long, and do not check it.
func (f *fileWriter) Write(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	defer f.Meter.Enter(meter.Writing)()
	return f.output.Write(p)
}

func (f *fileWriter) add(p *pipeline.Page, soFar record.Counts) error {
	f.rows = pipeline.AppendRows(f.rows[:0], p)
	f.hasRows = f.hasRows || len(f.rows) > 0
	if columns, isEmpty := columnsOfEmptyFile(p.Inputs); isEmpty {
		f.labels.LeaveOut(&input.Record{Fields: columns})
		f.rows = f.rows[:0]
	}
	if f.OnRead != nil {
		f.OnRead(len(f.rows), soFar.Bytes-f.bytesRead)
	}
	f.read, f.bytesRead = soFar, soFar.Bytes
	return export.Records(&f.export, f.rows, p.Inputs)
}

// columnsOfEmptyFile recognises the one record that stands for a file without any.
func columnsOfEmptyFile(records []input.Record) (columns []field.Field, isEmpty bool) {
	if len(records) != 1 || records[0].Member != "" {
		return nil, false
	}
	if none, isEmpty := errors.AsType[*field.NoRecords](records[0].Err); isEmpty {
		return none.Columns, true
	}
	return nil, false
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
	if err == nil || errors.Is(err, input.ErrRead) || errors.Is(err, export.ErrCannotCopy) {
		return err
	}
	if ofDisk, is := errors.AsType[*fs.PathError](err); is {
		err = ofDisk // neither the record nor the temporary name matters
	}
	return f.Folder.cannotWrite(f.out.Name, cmp.Or(f.output.Err(), err))
}
