package writer

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/parquet/footer"
)

// ErrCannotExtend means that a file must be written record by record.
var ErrCannotExtend = errors.New("the Parquet file cannot be copied with more columns")

// An Extension copies a file byte for byte, and adds columns to it. So the file's own columns keep their types, and are not decoded.
type Extension struct {
	added *Writer
	table *footer.Table
}

// Extend copies all of a file but its footer, which is table.
func Extend(out io.Writer, tempDir string, file io.ReaderAt, table *footer.Table) (*Extension, error) {
	if len(slices.Compact(slices.Sorted(slices.Values(table.Columns)))) < len(table.Columns) {
		return nil, ErrCannotExtend
	}
	e := &Extension{added: New(out, tempDir), table: table}
	_, err := io.CopyBuffer(&e.added.out, io.NewSectionReader(file, 0, table.Start), make([]byte, min(table.Start, 1<<20)))
	return e, err
}

// SetColumns gives the added ones. A later call may add more.
func (e *Extension) SetColumns(columns []field.Type) error { return e.added.SetAllColumns(columns) }

// Add takes the added values of the file's next record.
func (e *Extension) Add(values []field.Value) error {
	group := len(e.added.groups)
	if group == len(e.table.Rows) {
		return ErrCannotExtend
	}
	if err := e.added.addToGroup(values, grid.Grid{}); err != nil || e.added.rows < e.table.Rows[group] {
		return err
	}
	return e.added.endGroup()
}

// Close writes the footer, in which the file's own columns get these names. It returns all the columns.
func (e *Extension) Close(names []string) ([]Heading, error) {
	schema, err := e.table.Schema()
	if err != nil || len(e.added.groups) < len(e.table.Rows) {
		return nil, ErrCannotExtend
	}
	e.added.Metadata = func(added []field.Type) []format.KeyValue {
		var columns []footer.Column
		for i, name := range names {
			columns = append(columns, footer.Column{Name: name, From: i})
		}
		for _, t := range added {
			columns = append(columns, footer.Column{Name: t.Name, From: -1, Kind: t.Kind})
		}
		return e.table.Metadata(columns, false)
	}
	meta, err := e.added.footer()
	if err != nil {
		return nil, err
	}
	end, err := e.table.Extend(names, meta)
	if err == nil {
		_, err = e.added.out.Write(end)
	}
	return append(headingsOf(names, schema), e.added.headings...), err
}

// Abort frees the temporary files.
func (e *Extension) Abort() { e.added.Abort() }
