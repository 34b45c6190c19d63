package field

import (
	"encoding/hex"
	"strconv"

	"github.com/snakeq/snakeq/grid"
)

// A Value is one cell of the output. The zero value is absent. It is set in place, since returning one would cost more than formatting it.
type Value struct {
	Kind   ValueKind
	Number int
	Text   string
	Hash   *grid.Hash
	Field  *Field
}

// A ValueKind says which field of a Value is set.
type ValueKind byte

// The kinds of values.
const (
	Absent ValueKind = iota
	IntValue
	BoolValue
	TextValue
	HashValue
	FieldValue
)

// SetInt sets a number.
func (v *Value) SetInt(n int) { v.Kind, v.Number = IntValue, n }

// SetIntIf sets a number that may be absent.
func (v *Value) SetIntIf(isPresent bool, n int) {
	if isPresent {
		v.SetInt(n)
	}
}

// SetBool sets true or false.
func (v *Value) SetBool(b bool) {
	v.Kind, v.Number = BoolValue, 0
	if b {
		v.Number = 1
	}
}

// SetText sets a text that is meant for reading, so CSV and tables spell out its control characters. An empty one is absent.
func (v *Value) SetText(s string) {
	if s != "" {
		v.Kind, v.Text = TextValue, s
	}
}

// SetHash sets a grid's hash, which is written as text.
func (v *Value) SetHash(h *grid.Hash) { v.Kind, v.Hash = HashValue, h }

// SetField sets a value that is kept exactly, or else refused. Its name is that of its column.
func (v *Value) SetField(f *Field) { v.Kind, v.Field = FieldValue, f }

var gridField = Field{JSON: Grid}

// SetGrid sets the record's grid, as a list of rows.
func (v *Value) SetGrid() { v.SetField(&gridField) }

// IsOwnGrid reports whether SetGrid has set it.
func (v *Value) IsOwnGrid() bool { return v.Kind == FieldValue && v.Field == &gridField }

// AppendPlain appends the values that no format has to quote or escape.
func (v *Value) AppendPlain(b []byte) []byte {
	switch v.Kind {
	case IntValue:
		return strconv.AppendInt(b, int64(v.Number), 10)
	case BoolValue:
		return strconv.AppendBool(b, v.Number != 0)
	case HashValue:
		return hex.AppendEncode(b, v.Hash[:])
	}
	return b
}
