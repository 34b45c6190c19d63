package export

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/parquet/footer"
	"github.com/snakeq/snakeq/internal/parquet/writer"
	"github.com/snakeq/snakeq/internal/storage"
)

// This file is the one place that chooses between copying a Parquet file with more columns, and writing a dataset record by record.

// Labels is a sink that writes a dataset again, with its answers.
type Labels interface {
	record.Sink
	// LeaveOut is told of a record that is not written, which may be all that shows the input's columns.
	LeaveOut(*input.Record)
	// Unseen returns the chosen fields that no record has had.
	Unseen() []string
	// Headings returns the columns that a closed output has.
	Headings() []record.Heading
	// Abort frees the files of an output that may not have been closed.
	Abort()
}

// ErrCannotCopy means that the job must begin again, with a new output and without Dataset.MayCopy. It may come from any method of Labels.
var ErrCannotCopy = writer.ErrCannotExtend

// A Dataset is what is to be labelled, and how.
type Dataset struct {
	Files   []input.Part
	Reading input.Options
	// Options are those of the output. Label sets its Table and HasSchema.
	Options record.LabelOptions
	// MayCopy means that every row is going to be written, and that the output could be thrown away and begun again.
	MayCopy bool
}

// Label returns the sink for a dataset. If that copies the file, it has done so already, and needs no fields of the records.
func Label(ctx context.Context, to record.Target, d Dataset) (_ Labels, isCopy bool, _ error) {
	if to.Format == record.Parquet {
		d.Options.Table, d.Options.HasSchema = d.sharedFooter(ctx)
	}
	if !d.canBeCopied() {
		labels, err := record.NewLabelled(to, d.Options)
		return labels, false, err
	}
	labels, err := newCopy(ctx, to, d.Files[0], d.Options)
	return labels, true, err
}

func (d *Dataset) canBeCopied() bool {
	if !d.MayCopy || !d.Options.HasSchema || len(d.Files) != 1 {
		return false
	}
	mayBeSkipped := d.Files[0].Walked && !d.Files[0].KeepEmpty
	return d.Reading.KeepGrid && d.Options.Fields == nil && !mayBeSkipped
}

var errOtherSchema = errors.New("an input has another schema")

// sharedFooter returns that of the first file, or nil, and whether every file has its schema.
func (d *Dataset) sharedFooter(ctx context.Context) (first *footer.Table, isShared bool) {
	if len(d.Files) > 0 {
		first = d.footerOf(ctx, &d.Files[0])
	}
	if first == nil {
		return nil, false
	}
	group, comparing := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := 1; i < len(d.Files) && comparing.Err() == nil; i++ {
		group.Go(func() error {
			if table := d.footerOf(comparing, &d.Files[i]); table == nil || !first.HasSchemaOf(table) {
				return errOtherSchema
			}
			return nil
		})
	}
	return first, group.Wait() == nil
}

// footerOf returns nil unless a file is going to be read as Parquet, and by itself. The reader of its grids reports any fault.
func (d *Dataset) footerOf(ctx context.Context, p *input.Part) *footer.Table {
	if !p.HasFile() || p.Size <= 0 || !p.Side.IsZero() || !slices.Contains([]string{"", "auto", "parquet"}, d.Reading.Format) {
		return nil
	}
	file, err := p.Open(ctx)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, len(footer.Magic))
	if _, err := file.ReadAt(head, 0); err != nil || string(head) != footer.Magic {
		return nil
	}
	table, _ := footer.ReadTable(file, p.Size) // after an error it is nil
	return table
}

// A copied file also sees to it that its grids are read from the version that was copied.
type copied struct {
	*record.Extended
	ctx  context.Context
	part input.Part
	file storage.File
}

func newCopy(ctx context.Context, to record.Target, part input.Part, opts record.LabelOptions) (_ *copied, err error) {
	c := &copied{ctx: ctx, part: part}
	if c.file, err = part.Open(ctx); err != nil {
		return nil, input.ReadError(part.Source, err)
	}
	c.file.Expect(0, part.Size)
	if c.Extended, err = record.NewExtended(to, c, opts); err != nil {
		c.file.Close()
		return nil, err
	}
	return c, nil
}

// ReadAt reads the file, with errors that can be told from those of the output.
func (c *copied) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.file.ReadAt(p, offset)
	if n < len(p) {
		return n, input.ReadError(c.part.Source, err)
	}
	return n, nil
}

func (*copied) LeaveOut(*input.Record) {}
func (*copied) Unseen() []string       { return nil }

func (c *copied) Close() error {
	if err := c.file.CheckUnchanged(); err != nil {
		return input.ReadError(c.part.Source, err)
	}
	now, err := c.part.Open(c.ctx) // this compares it with the listing, as each earlier opening has
	if err != nil {
		return input.ReadError(c.part.Source, err)
	}
	now.Close()
	return c.Extended.Close()
}

func (c *copied) Abort() {
	c.Extended.Abort()
	c.file.Close()
}
