package record

import (
	"encoding/hex"
	"strconv"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// A Value is one cell of the output. The zero value is absent.
type Value struct {
	kind   valueKind
	number int
	text   string
	hash   *grid.Hash
	field  *field.Field
}

type valueKind byte

const (
	absent valueKind = iota
	intValue
	boolValue
	textValue
	hashValue
	fieldValue
)

// Int returns a number.
func Int(n int) Value { return Value{kind: intValue, number: n} }

// IntIf returns a number that may be absent.
func IntIf(isPresent bool, n int) Value {
	if !isPresent {
		return Value{}
	}
	return Int(n)
}

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{kind: boolValue, number: 1}
	}
	return Value{kind: boolValue}
}

// Text returns a text that is meant for reading, so CSV and tables spell out its control characters. An empty one is absent.
func Text(s string) Value {
	if s == "" {
		return Value{}
	}
	return Value{kind: textValue, text: s}
}

// Field returns a value that is kept exactly, or else refused. Its name is that of its column.
func Field(f *field.Field) Value {
	if f.JSON == nil && f.Fault == "" {
		return Value{}
	}
	return Value{kind: fieldValue, field: f}
}

// Grid stands for the record's grid, as a list of rows.
var Grid = Field(&field.Field{JSON: field.Grid})

// appendJSON appends nothing for a value that is absent. A field keeps the mark of its grid.
func (v *Value) appendJSON(b []byte) []byte {
	switch v.kind {
	case textValue:
		return appendString(b, v.text)
	case hashValue:
		return append(v.appendPlain(append(b, '"')), '"')
	case fieldValue:
		return appendEscaped(b, v.field.JSON)
	}
	return v.appendPlain(b)
}

// appendPlain is for the values that no format has to quote or escape.
func (v *Value) appendPlain(b []byte) []byte {
	switch v.kind {
	case intValue:
		return strconv.AppendInt(b, int64(v.number), 10)
	case boolValue:
		return strconv.AppendBool(b, v.number != 0)
	case hashValue:
		return hex.AppendEncode(b, v.hash[:])
	}
	return b
}
