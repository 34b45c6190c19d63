package record

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/parquet/footer"
)

// TableOf returns the footer of a file that is going to be read as Parquet and by itself, or else nil.
func TableOf(part *input.Part, file io.ReaderAt, opts input.Options) *footer.Table {
	if part.Size <= 0 || !part.Side.IsZero() || !slices.Contains([]string{"", "auto", "parquet"}, opts.Format) {
		return nil
	}
	head := make([]byte, len(footer.Magic))
	if _, err := file.ReadAt(head, 0); err != nil || string(head) != footer.Magic {
		return nil
	}
	table, _ := footer.ReadTable(file, part.Size) // the reader of its grids reports any fault
	return table
}

// ErrCannotExtend means that a file must be labelled record by record.
var ErrCannotExtend = errors.New("the Parquet file cannot be copied with more columns")

// Extended is the Sink that copies a Parquet file byte for byte, and adds the columns of its
// answers. So the file's own columns keep their types and are not decoded. It must get a row for each record.
type Extended struct {
	opts    LabelOptions
	added   *parquetWriter
	columns Columns[Record]
	values  []Value
	// hasErrors means that the output has the column "error".
	hasErrors bool
	headings  []Heading
}

// NewExtended copies all of the input but its footer, which is opts.Table.
func NewExtended(to Target, input io.ReaderAt, opts LabelOptions) (*Extended, error) {
	table := opts.Table
	if len(slices.Compact(slices.Sorted(slices.Values(table.Columns)))) < len(table.Columns) {
		return nil, ErrCannotExtend
	}
	w := &Extended{opts: opts, added: newParquet(to)}
	if err := w.setColumns(opts.IsShard); err != nil {
		return nil, err
	}
	_, err := io.CopyBuffer(&w.added.out, io.NewSectionReader(input, 0, table.Start), make([]byte, min(table.Start, 1<<20)))
	return w, err
}

func (w *Extended) setColumns(withError bool) error {
	w.hasErrors, w.columns = withError, answerColumns(w.opts.Paths, withError)
	return w.added.setAllColumns(w.columns.Types())
}

// Add takes the row of the next record.
func (w *Extended) Add(r *Record) error {
	groups, group := w.opts.Table.Rows, len(w.added.groups)
	if group == len(groups) || r.Outcome == Invalid && errors.Is(r.Input.Err, footer.ErrGroupLost) {
		return ErrCannotExtend
	}
	if r.Outcome == Invalid && !w.hasErrors {
		if err := w.setColumns(true); err != nil {
			return err
		}
	}
	w.values = w.columns.Values(w.values, r)
	if err := w.added.addToGroup(w.values, grid.Grid{}); err != nil || w.added.rows < groups[group] {
		return err
	}
	return w.added.endGroup()
}

// LeaveOut is for the error of a file without records, which needs nothing.
func (*Extended) LeaveOut(*input.Record) {}

// Flush implements Sink.
func (*Extended) Flush() error { return nil }

// Close writes the footer.
func (w *Extended) Close() error {
	table := w.opts.Table
	schema, err := table.Schema()
	if err != nil || len(w.added.groups) < len(table.Rows) {
		return ErrCannotExtend
	}
	names := new(namer).names(table.Columns)
	w.added.metadata = func(added []field.Type) []format.KeyValue {
		var columns []footer.Column
		for i, name := range names {
			columns = append(columns, footer.Column{Name: name, From: i})
		}
		for _, t := range added {
			columns = append(columns, footer.Column{Name: t.Name, From: -1, Kind: t.Kind})
		}
		return table.Metadata(columns, false)
	}
	meta, err := w.added.footer()
	if err != nil {
		return err
	}
	w.headings = append(headingsOf(names, schema), w.added.headings...)
	end, err := table.Extend(names, meta)
	if err == nil {
		_, err = w.added.out.Write(end)
	}
	return err
}

// Headings returns the columns that a closed output has.
func (w *Extended) Headings() []Heading { return w.headings }

// Abort frees the temporary files of an output that is not going to be closed.
func (w *Extended) Abort() { w.added.Abort() }
