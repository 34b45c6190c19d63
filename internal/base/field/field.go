// Package field has the values and types of a record's fields, as readers make them and writers take them.
package field

import (
	"bytes"
	"strings"
)

// A Field is a key or a column of a record, with its value. It is an unnamed type, so that it is the same one as gridfile.Field.
type Field = struct {
	Name string
	// JSON is compact. It may hold NaN and Infinity, and a zero byte that stands for the record's grid.
	JSON []byte
	// Fault says why the value could not be kept.
	Fault string

	// Type is nil unless the input has declared one, as Parquet does.
	Type *Type
	// Stored is the value as Parquet stores it, where JSON only shows it. See Special and Map.
	Stored           []byte
	Binary, Infinite bool // it holds bytes that are no text, or a number that is not finite
	// KeepsGrid means that the record's grid is in the value as the input had it, and no byte stands for it.
	KeepsGrid bool
}

// Named returns the first field that has a name, whatever its letter case and the spaces around it. It returns nil if none has.
func Named(fields []Field, name string) *Field {
	for i := range fields {
		if strings.EqualFold(strings.TrimSpace(fields[i].Name), name) {
			return &fields[i]
		}
	}
	return nil
}

// NoRecords is the error for a file that is sound, but has no records.
type NoRecords struct {
	Err error
	// Columns have no values. They are nil unless the file declares some.
	Columns []Field
}

func (e *NoRecords) Error() string { return e.Err.Error() }
func (e *NoRecords) Unwrap() error { return e.Err }

// gridMark stands in a value for the record's grid. No JSON has this byte.
const gridMark = 0

// Grid is the value of a field that is the grid itself.
var Grid = []byte{gridMark}

// HoldsGrid reports whether the record's grid is in the field, at any depth.
func HoldsGrid(f *Field) bool { return bytes.IndexByte(f.JSON, gridMark) >= 0 }

// MaxBytes bounds a value, and TooLong is the Fault of a longer one.
const (
	MaxBytes = 16 << 20
	TooLong  = "is longer than 16 MB, over the limit"
)

// MaxRecordBytes bounds the Size of a record's fields together, and RecordTooLong is the Fault of one that would go past that.
const (
	MaxRecordBytes = 64 << 20
	RecordTooLong  = "makes its record longer than 64 MB, over the limit"
)

// Size returns about how much memory a field holds.
func Size(f *Field) int {
	const overhead = 128
	return overhead + len(f.Name) + len(f.JSON) + len(f.Stored)
}
