package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// Records writes a dataset.
type Records interface {
	// Add takes a record, whose fields all have different names. Its grid may be zero, and is then null.
	Add(fields []field.Field, g grid.Grid) error
	// Flush passes the records on, if the format can do so before it has them all.
	Flush() error
	// Close ends the dataset. The writer of the records stays open.
	Close() error
}

// NewRecords returns a writer of report.JSONL, CSV or Parquet. The last two begin with
// their columns, so their records wait in a temporary file in dir.
func NewRecords(out io.Writer, format, dir string) (Records, error) {
	if format == report.JSONL {
		return NewLines(out), nil
	}
	return newSpool(out, format, dir)
}

// ErrUnfit is in the error for a value that the output cannot hold.
var ErrUnfit = errors.New("leave it out with --fields, or choose another format")

func unfit(name, why string) error { return fmt.Errorf("the field %.60q %s: %w", name, why, ErrUnfit) }

func checkFit(f *field.Field, format string) error {
	switch {
	case f.Fault != "":
		return unfit(f.Name, f.Fault)
	case !utf8.Valid(f.JSON) || !utf8.ValidString(f.Name):
		return unfit(f.Name, "is not in UTF-8")
	case f.Binary && format != report.Parquet:
		return unfit(f.Name, "has bytes that are no text, which only Parquet can hold")
	case f.Infinite && format == report.JSONL:
		return unfit(f.Name, "has NaN or an infinite number, which JSON cannot hold")
	}
	return nil
}

// Lines writes JSON Lines.
type Lines struct{ behind }

// NewLines returns a writer of JSON Lines.
func NewLines(out io.Writer) *Lines { return &Lines{behind{out: out}} }

// Add implements Records.
func (w *Lines) Add(fields []field.Field, g grid.Grid) error {
	for i := range fields {
		if err := checkFit(&fields[i], report.JSONL); err != nil {
			return err
		}
	}
	w.buf = append(w.buf, '{')
	comma := ""
	for i := range fields {
		f := &fields[i]
		if f.JSON == nil {
			continue
		}
		w.buf, comma = append(report.AppendJSON(append(w.buf, comma...), f.Name), ':'), ","
		if err := w.addValue(f.JSON, g, report.AppendRawJSON); err != nil {
			return err
		}
	}
	w.buf = append(w.buf, '}', '\n')
	return w.sendIfFull()
}

// AddGrid writes a line that is just a grid.
func (w *Lines) AddGrid(g grid.Grid) error {
	err := w.addCells(g)
	w.buf = append(w.buf, '\n')
	return err
}

// Flush implements Records.
func (w *Lines) Flush() error { return w.send() }

// Close implements Records.
func (w *Lines) Close() error { return w.close() }

// addValue adds a value by way of add, with its grid in its place.
func (w *behind) addValue(value []byte, g grid.Grid, add func(b, text []byte) []byte) error {
	before, after, hasGrid := bytes.Cut(value, field.Grid)
	w.buf = add(w.buf, before)
	switch {
	case !hasGrid:
		return nil
	case g.Rows() == 0:
		w.buf = append(w.buf, "null"...)
	default:
		if err := w.addCells(g); err != nil {
			return err
		}
	}
	w.buf = add(w.buf, after)
	return nil
}
