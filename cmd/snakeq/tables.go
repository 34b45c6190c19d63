package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/parquet/footer"
	"github.com/snakeq/snakeq/internal/storage"
)

// This file has the short cuts of label from Parquet to one Parquet file.

// openTable returns nils for a file that is not Parquet, or cannot be opened. The reader of its grids reports why.
func openTable(ctx context.Context, part *gridfile.Part, opts gridfile.Options) (*footer.Table, gridfile.File) {
	if part.Err != nil || part.Size <= 0 {
		return nil, nil
	}
	file, err := part.Open(ctx)
	if err != nil {
		return nil, nil
	}
	if table := record.TableOf(part, file, opts); table != nil {
		return table, file
	}
	file.Close()
	return nil, nil
}

var errOtherSchema = errors.New("an input has another schema")

// sharedTable returns the footer of the first input, or nil, and whether every input has its schema.
func sharedTable(ctx context.Context, in *input) (first *footer.Table, isShared bool) {
	footerOf := func(ctx context.Context, part gridfile.Part) *footer.Table {
		table, file := openTable(ctx, &part, in.Options())
		if table != nil {
			file.Close()
		}
		return table
	}
	parts := in.Files()
	if len(parts) > 0 {
		first = footerOf(ctx, parts[0])
	}
	if first == nil {
		return nil, false
	}
	group, comparing := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := 1; i < len(parts) && comparing.Err() == nil; i++ {
		group.Go(func() error {
			if table := footerOf(comparing, parts[i]); table == nil || !first.HasSchemaOf(table) {
				return errOtherSchema
			}
			return nil
		})
	}
	return first, group.Wait() == nil
}

// labelByCopying copies the one input, and adds columns. After record.ErrCannotExtend, nothing has been written.
func (a *app) labelByCopying(ctx context.Context, j *job, in *input, opts record.LabelOptions) error {
	parts, reading := in.Files(), in.Options()
	isOneFile := len(parts) == 1 && !parts[0].Walked
	keepsAll := reading.KeepGrid && j.fields == nil && j.TakesAll() && j.testSet.sampler.Size == 0
	if !isOneFile || !keepsAll || j.drain || j.toStdout() || storage.IsStream(j.output) {
		return record.ErrCannotExtend
	}
	sink := &copySink{ctx: ctx, part: parts[0]}
	if opts.Table, sink.file = openTable(ctx, &sink.part, reading); opts.Table == nil {
		return record.ErrCannotExtend
	}
	defer sink.file.Close()
	reading.KeepFields = ""
	grids, err := gridfile.OpenPart(sink.part, sink.file, reading)
	if err != nil {
		return err
	}
	out, err := a.openPrinter(ctx, &j.writing, record.Parquet, false, nil, in.names())
	if err != nil {
		return err
	}
	defer out.file.Abort()
	a.console.showProgress("copying", out.progress)
	sink.file.Expect(0, sink.part.Size)
	if sink.Extended, err = record.NewExtended(out.to, sink.file, opts); err != nil {
		if out.file.Err() == nil && !errors.Is(err, record.ErrCannotExtend) {
			return sink.readError(err)
		}
		return out.unwritten(err)
	}
	defer sink.Abort()
	out.sink = sink
	return a.solve(ctx, j, &input{Reader: grids}, out)
}

// A copySink also sees to it that the grids were read from the version of the file that was copied.
type copySink struct {
	*record.Extended
	ctx  context.Context
	part gridfile.Part
	file gridfile.File
}

func (s *copySink) Close() error {
	if err := s.file.CheckUnchanged(); err != nil {
		return s.readError(err)
	}
	now, err := s.part.Open(s.ctx) // this compares it with the listing, as each earlier opening has
	if err != nil {
		return s.readError(err)
	}
	now.Close()
	return s.Extended.Close()
}

func (s *copySink) readError(cause error) error {
	return fmt.Errorf("%w: %s: %w", gridfile.ErrRead, s.part.Source, storage.Cause(cause))
}
