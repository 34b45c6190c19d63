package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A Column is a field of the output, whose value comes from an item.
type Column[T any] struct {
	Name string
	Kind field.Kind
	// Value gets one that is absent.
	Value func(*T, *field.Value)
}

// Columns are those of one kind of item.
type Columns[T any] []Column[T]

// Types returns their names and kinds.
func (columns Columns[T]) Types() []field.Type {
	types := make([]field.Type, len(columns))
	for i, c := range columns {
		types[i] = field.Type{Name: c.Name, Kind: c.Kind}
	}
	return types
}

// Values returns an item's value for each column, in buf if they fit.
func (columns Columns[T]) Values(buf []field.Value, item *T) []field.Value {
	values := slices.Grow(buf[:0], len(columns))[:len(columns)]
	for i := range columns {
		values[i].Kind = field.Absent
		columns[i].Value(item, &values[i])
	}
	return values
}

// Write writes a whole table.
func (columns Columns[T]) Write(to Target, items ...T) error {
	w, err := NewWriter(to, columns.Types())
	for i := 0; i < len(items) && err == nil; i++ {
		err = w.Add(columns.Values(nil, &items[i]), grid.Grid{})
	}
	if err != nil {
		return err
	}
	return w.Close()
}

// JSON returns an item as the object that it is in JSON Lines. It has no grid.
func (columns Columns[T]) JSON(item *T) json.RawMessage {
	var w jsonLines
	_ = w.SetColumns(columns.Types())                       // our own names are UTF-8
	_ = w.addObject(columns.Values(nil, item), grid.Grid{}) // only a grid is written before its end
	return w.buf
}

func (columns Columns[T]) names() (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func (columns Columns[T]) named(name string) (_ Column[T], found bool) {
	i := slices.IndexFunc(columns, func(c Column[T]) bool { return c.Name == name })
	if i < 0 {
		return Column[T]{}, false
	}
	return columns[i], true
}

// RowColumns are those that a result row has unless others are chosen.
var RowColumns = Columns[Record]{
	{"source", field.String, func(r *Record, v *field.Value) { v.SetText(r.Source) }},
	{"member", field.String, func(r *Record, v *field.Value) { v.SetText(r.Member) }},
	{"index", field.Int, func(r *Record, v *field.Value) { v.SetIntIf(r.Source != "", r.Index) }},
	{"id", field.String, func(r *Record, v *field.Value) { v.SetText(r.ID) }},
	{"expected", field.Int, setExpected},
	{"hash", field.String, setHash},
	{"rows", field.Int, func(r *Record, v *field.Value) { v.SetIntIf(r.Rows > 0, r.Rows) }},
	{"cols", field.Int, func(r *Record, v *field.Value) { v.SetIntIf(r.Cols > 0, r.Cols) }},
	{"outcome", field.String, func(r *Record, v *field.Value) { v.SetText(string(r.Outcome)) }},
	{"moves", field.Int, func(r *Record, v *field.Value) { v.SetIntIf(r.Answered(), r.Moves) }},
	{"cached", field.Bool, func(r *Record, v *field.Value) { v.SetBool(r.Cached) }},
	{"path", field.String, func(r *Record, v *field.Value) { v.SetText(r.Path) }},
	{"error", field.String, func(r *Record, v *field.Value) { v.SetText(r.Error) }},
}

// optionalColumns are only written if they are chosen.
var optionalColumns = Columns[Record]{{"rotations", field.Int, setRotations}}

func setExpected(r *Record, v *field.Value) {
	if r.Expected != nil {
		v.SetInt(*r.Expected)
	}
}

func setHash(r *Record, v *field.Value) {
	if r.hasHash() {
		v.SetHash(&r.Hash)
	}
}

func setRotations(r *Record, v *field.Value) {
	n, isSolved := r.Rotations()
	v.SetIntIf(isSolved, n)
}

// ChooseColumns returns the columns of some names, or the default ones for nil.
func ChooseColumns(names []string) (Columns[Record], error) {
	if names == nil {
		return RowColumns, nil
	}
	known := slices.Concat(RowColumns, optionalColumns)
	var chosen Columns[Record]
	for i, name := range names {
		c, found := known.named(name)
		if !found {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known.names(), ", "))
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("%q comes twice", name)
		}
		chosen = append(chosen, c)
	}
	return chosen, nil
}
