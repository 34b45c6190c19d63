package record

import (
	"encoding/hex"
	"strconv"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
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

// A value is set in place, since returning one costs more than formatting it.

// SetInt sets a number.
func (v *Value) SetInt(n int) { v.kind, v.number = intValue, n }

// SetIntIf sets a number that may be absent.
func (v *Value) SetIntIf(isPresent bool, n int) {
	if isPresent {
		v.SetInt(n)
	}
}

// SetBool sets true or false.
func (v *Value) SetBool(b bool) {
	v.kind, v.number = boolValue, 0
	if b {
		v.number = 1
	}
}

// SetText sets a text that is meant for reading, so CSV and tables spell out its control characters. An empty one is absent.
func (v *Value) SetText(s string) {
	if s != "" {
		v.kind, v.text = textValue, s
	}
}

// SetField sets a value that is kept exactly, or else refused. Its name is that of its column.
func (v *Value) SetField(f *field.Field) { v.kind, v.field = fieldValue, f }

var gridField = field.Field{JSON: field.Grid}

// SetGrid sets the record's grid, as a list of rows.
func (v *Value) SetGrid() { v.SetField(&gridField) }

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
