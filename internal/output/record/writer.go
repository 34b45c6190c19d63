package record

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/storage"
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
		w := newParquet(to)
		return w, w.setAllColumns(columns)
	}
	w := &jsonLines{buffer: buffer{out: to.Out}}
	return w, w.SetColumns(columns)
}

// A dataset is a Writer whose records may differ in their columns.
type dataset interface {
	Writer
	// SetColumns gives those of the next records, which all have different names. That of a Field needs no kind.
	SetColumns(columns []field.Type) error
}

// A tabular dataset gives all its records the columns that any of them has.
type tabular interface {
	dataset
	// declare is Add for the columns alone.
	declare(values []Value, g grid.Grid) error
	// Abort frees the temporary files of an output that is not going to be closed.
	Abort()
}

const maxColumns = 1000

// These say why a field is unfit for a table.
const (
	tooManyColumns = "would be column 1001, over the limit"
	anotherType    = "has another type than in earlier records, and a column of Parquet has only one"
)

var formatByEnding = map[string]string{".jsonl": JSONL, ".ndjson": JSONL, ".csv": CSV, ".parquet": Parquet}

// FormatOf returns the format that a file's name says, or "". It also returns the ending of its compression, or "".
func FormatOf(name string) (format, compression string) {
	ending, compression := storage.Endings(name)
	return formatByEnding[ending], compression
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
	var why string
	switch {
	case f.Fault != "":
		why = f.Fault
	case !utf8.Valid(f.JSON):
		why = "is not in UTF-8"
	case f.Binary && format != Parquet:
		why = "has bytes that are no text, which only Parquet can hold"
	case f.Infinite && format == JSONL:
		why = "has NaN or an infinite number, which JSON cannot hold"
	default:
		return nil
	}
	if f.KeepsGrid {
		why += " (--keep-grid=false would write it as a list of rows)"
	}
	return unfit(name, why)
}
