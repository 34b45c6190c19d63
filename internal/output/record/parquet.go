package record

import (
	"errors"
	"io"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/parquet/footer"
	"github.com/snakeq/snakeq/internal/parquet/writer"
)

// A Heading is a column of a table that has been written.
type Heading = writer.Heading

func newParquet(to Target, columns []field.Type) (Writer, error) {
	w := writer.New(to.Out, to.Dir)
	return w, w.SetAllColumns(columns)
}

func parquetWithoutRows(file io.ReaderAt, size int64, _ []Heading) ([]byte, error) {
	table, err := footer.ReadTable(file, size)
	if err != nil {
		return nil, err
	}
	return table.WithoutRows(), nil
}

// Extended is the Sink that copies a Parquet file, and adds the columns of its answers. It must get a row for each record.
type Extended struct {
	*writer.Extension
	opts    LabelOptions
	columns Columns[Record]
	values  []field.Value
	// hasErrors means that the output has the column "error".
	hasErrors bool
	headings  []Heading
}

// NewExtended copies all of a file but its footer, which is opts.Table.
func NewExtended(to Target, file io.ReaderAt, opts LabelOptions) (*Extended, error) {
	extension, err := writer.Extend(to.Out, to.Dir, file, opts.Table)
	if err != nil {
		return nil, err
	}
	w := &Extended{Extension: extension, opts: opts}
	return w, w.setColumns(opts.IsShard)
}

func (w *Extended) setColumns(withError bool) error {
	w.hasErrors, w.columns = withError, answerColumns(w.opts.Paths, withError)
	return w.SetColumns(w.columns.Types())
}

// Add takes the row of the next record.
func (w *Extended) Add(r *Record) error {
	if r.Outcome == Invalid && errors.Is(r.Input.Err, footer.ErrGroupLost) {
		return writer.ErrCannotExtend
	}
	if r.Outcome == Invalid && !w.hasErrors {
		if err := w.setColumns(true); err != nil {
			return err
		}
	}
	w.values = w.columns.Values(w.values, r)
	return w.Extension.Add(w.values)
}

// Flush implements Sink.
func (*Extended) Flush() error { return nil }

// Close writes the footer.
func (w *Extended) Close() (err error) {
	w.headings, err = w.Extension.Close(new(namer).names(w.opts.Table.Columns))
	return err
}

// Headings returns the columns that a closed output has.
func (w *Extended) Headings() []Heading { return w.headings }
