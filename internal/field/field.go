// Package field carries the other fields of a record, from the reader of a dataset to its writer.
package field

import "bytes"

// A Field is a key or a column of a record, with its value.
type Field struct {
	Name string
	// JSON is compact, and may hold gridMark, NaN and Infinity. It is nil for a field that is absent.
	JSON []byte
	// Fault says why no output can hold the value.
	Fault string

	// Type is nil unless the input has declared one, as Parquet does.
	Type *Type
	// Stored is the value as Parquet stores it, where JSON only shows it. See Special and Map.
	Stored           []byte
	Binary, Infinite bool // it holds bytes that are no text, or a number that is not finite
}

// gridMark stands in a value for the record's grid. No JSON has this byte.
const gridMark = 0

// Grid is the value of a field that is the grid itself.
var Grid = []byte{gridMark}

// HoldsGrid reports whether the record's grid is in the field, at any depth.
func (f *Field) HoldsGrid() bool { return bytes.IndexByte(f.JSON, gridMark) >= 0 }

// MaxBytes bounds a value, and TooLong is the Fault of a longer one.
const (
	MaxBytes = 16 << 20
	TooLong  = "is longer than 16 MB, over the limit"
)

// Kept lets a public type carry fields without a public name for them.
type Kept struct{ fields []Field }

// Keep wraps fields.
func Keep(fields []Field) Kept { return Kept{fields} }

func (k Kept) all() []Field { return k.fields }

// Of returns the fields of a value that embeds Kept. They must not be changed.
func Of(holder interface{ all() []Field }) []Field { return holder.all() }

// A Mode says whether a reader keeps fields.
type Mode byte

// The modes.
const (
	Dropped Mode = iota
	BesideGrid
	Alone // for a Parquet file that has no grids
)

// A Wish is to options what Kept is to a record.
type Wish struct{ mode Mode }

func (w *Wish) self() *Wish { return w }

type wisher interface{ self() *Wish }

// Ask sets the mode of options that embed a Wish.
func Ask(options wisher, mode Mode) { options.self().mode = mode }

// Asked returns that mode.
func Asked(options wisher) Mode { return options.self().mode }
