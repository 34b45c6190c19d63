package field

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file has the errors for the fields that an output cannot hold.

// ErrUnfit is in each such error.
var ErrUnfit = errors.New("leave it out with --fields, or choose another format")

// MaxColumns bounds those of a table.
const MaxColumns = 1000

// These say why a field is unfit for a table.
const (
	TooManyColumns = "would be column 1001, over the limit"
	AnotherType    = "has another type than in earlier records, and a column of Parquet has only one"
)

// Unfit returns the error for a field. why completes the sentence that its name begins.
func Unfit(name, why string) error { return fmt.Errorf("the field %.60q %s: %w", name, why, ErrUnfit) }

// CheckNames refuses the names that no output can hold.
func CheckNames(columns []Type) error {
	for _, c := range columns {
		if !utf8.ValidString(c.Name) {
			return Unfit(c.Name, "is not in UTF-8")
		}
	}
	return nil
}

// A Capacity is what an output can hold beside text and finite numbers.
type Capacity struct{ Bytes, Infinities bool }

// Check refuses a value that the output cannot hold.
func (c Capacity) Check(name string, f *Field) error {
	var why string
	switch {
	case f.Fault != "":
		why = f.Fault
	case !utf8.Valid(f.JSON):
		why = "is not in UTF-8"
	case f.Binary && !c.Bytes:
		why = "has bytes that are no text, which only Parquet can hold"
	case f.Infinite && !c.Infinities:
		why = "has NaN or an infinite number, which JSON cannot hold"
	default:
		return nil
	}
	if f.KeepsGrid {
		why += " (--keep-grid=false would write it as a list of rows)"
	}
	return Unfit(name, why)
}

// Fold returns what names share that differ only in case, as DuckDB and Spark compare them.
func Fold(name string) string { return strings.ToLower(name) }
