package record

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// The output formats.
const (
	Table   = "table"
	JSONL   = "jsonl"
	CSV     = "csv"
	Parquet = "parquet"
)

// A Target is where output goes.
type Target struct {
	Out    io.Writer
	Format string
	Width  int    // that a table must fit; 0 for any
	Dir    string // for a temporary file; "" for the usual one
}

// A Writer writes one format.
type Writer interface {
	// Add takes a value for each column. The grid may be zero, and is then null.
	Add(values []Value, g grid.Grid) error
	// Flush passes the records on, if the format can do so before it has them all.
	Flush() error
	// Close ends the output. The target stays open.
	Close() error
}

// NewWriter returns a writer of columns that are known in advance.
func NewWriter(to Target, columns []field.Type) (Writer, error) {
	switch to.Format {
	case Table:
		return newTable(to, columns), nil
	case CSV:
		return newCSV(to.Out, columns), nil
	case Parquet:
		return newParquet(to.Out, columns)
	}
	w := &jsonLines{buffer: buffer{out: to.Out}}
	return w, w.SetColumns(columns)
}

// A Dataset is a Writer whose records may differ in their columns.
type Dataset interface {
	Writer
	// SetColumns gives those of the next records, which all have different names. That of a Field needs no kind.
	SetColumns(columns []field.Type) error
}

// NewDataset returns a writer of JSONL, CSV or Parquet. The last two begin with their
// columns, so their records wait in a temporary file until Close.
func NewDataset(to Target) (Dataset, error) {
	if to.Format == JSONL {
		return &jsonLines{buffer: buffer{out: to.Out}}, nil
	}
	return newSpool(to)
}

// ErrUnfit is in the error for a value that the output cannot hold.
var ErrUnfit = errors.New("leave it out with --fields, or choose another format")

func unfit(name, why string) error { return fmt.Errorf("the field %.60q %s: %w", name, why, ErrUnfit) }

func checkNames(columns []field.Type) error {
	for _, c := range columns {
		if !utf8.ValidString(c.Name) {
			return unfit(c.Name, "is not in UTF-8")
		}
	}
	return nil
}

func checkFit(name string, f *field.Field, format string) error {
	switch {
	case f.Fault != "":
		return unfit(name, f.Fault)
	case !utf8.Valid(f.JSON):
		return unfit(name, "is not in UTF-8")
	case f.Binary && format != Parquet:
		return unfit(name, "has bytes that are no text, which only Parquet can hold")
	case f.Infinite && format == JSONL:
		return unfit(name, "has NaN or an infinite number, which JSON cannot hold")
	}
	return nil
}
