package record

import (
	"io"
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/storage"
)

// The names of the output formats.
const (
	Table   = "table"
	JSONL   = "jsonl"
	CSV     = "csv"
	Parquet = "parquet"
)

// A Format is a row of the table of output formats.
type Format struct {
	Name    string
	endings []string
	// IsDataset means that programs read it. Any other is for people.
	IsDataset bool
	// HasColumns means that all its records have the same fields, so a labelled dataset cannot be written before its last record.
	HasColumns bool
	// IsReadByPlace means that some readers of several files go by the places of the columns, and not by their names.
	IsReadByPlace bool
	// IsBinary means that it is compressed already, and can be read only once it has ended.
	IsBinary bool

	newWriter func(Target, []field.Type) (Writer, error)
	// WithoutRows returns a file that has the columns of another, and no row. It is set if the format has columns.
	WithoutRows func(file io.ReaderAt, size int64, columns []Heading) ([]byte, error)
}

// Formats is the table.
var Formats = []Format{
	{Name: Table, newWriter: func(to Target, columns []field.Type) (Writer, error) { return newTable(to, columns), nil }},
	{Name: JSONL, endings: []string{".jsonl", ".ndjson"}, IsDataset: true, newWriter: newJSONLines},
	{
		Name: CSV, endings: []string{".csv"}, IsDataset: true, HasColumns: true, IsReadByPlace: true,
		newWriter:   func(to Target, columns []field.Type) (Writer, error) { return newCSV(to.Out, columns), nil },
		WithoutRows: csvWithoutRows,
	},
	{
		Name: Parquet, endings: []string{".parquet"}, IsDataset: true, HasColumns: true, IsBinary: true,
		newWriter: newParquet, WithoutRows: parquetWithoutRows,
	},
}

// FormatNames lists those of the table.
func FormatNames() (names []string) {
	for _, f := range Formats {
		names = append(names, f.Name)
	}
	return names
}

// FormatNamed returns the zero format for a name that the table lacks.
func FormatNamed(name string) Format {
	return firstFormat(func(f Format) bool { return f.Name == name })
}

// IsForPeople reports whether its format is one that no program reads.
func (t Target) IsForPeople() bool { return !FormatNamed(t.Format).IsDataset }

// FormatOf returns the format that a file's name says, which may be the zero one. It also returns the ending of its compression, or "".
func FormatOf(name string) (_ Format, compression string) {
	ending, compression := storage.Endings(name)
	return firstFormat(func(f Format) bool { return slices.Contains(f.endings, ending) }), compression
}

func firstFormat(fits func(Format) bool) Format {
	if i := slices.IndexFunc(Formats, fits); i >= 0 {
		return Formats[i]
	}
	return Format{}
}
