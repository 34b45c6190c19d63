package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// A Column is a field of the output, whose value comes from an item.
type Column[T any] struct {
	Name  string
	Kind  field.Kind
	Value func(*T) Value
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

// AppendValues appends an item's value for each column.
func (columns Columns[T]) AppendValues(values []Value, item *T) []Value {
	for i := range columns {
		values = append(values, columns[i].Value(item))
	}
	return values
}

// Write writes a whole table.
func (columns Columns[T]) Write(to Target, items ...T) error {
	w, err := NewWriter(to, columns.Types())
	for i := 0; i < len(items) && err == nil; i++ {
		err = w.Add(columns.AppendValues(nil, &items[i]), grid.Grid{})
	}
	if err != nil {
		return err
	}
	return w.Close()
}

// JSON returns an item as the object that it is in JSON Lines. It has no grid.
func (columns Columns[T]) JSON(item *T) json.RawMessage {
	var w jsonLines
	_ = w.SetColumns(columns.Types())                             // our own names are UTF-8
	_ = w.addObject(columns.AppendValues(nil, item), grid.Grid{}) // only a grid is written before its end
	return w.buf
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
	{"source", field.String, func(r *Record) Value { return Text(r.Source) }},
	{"member", field.String, func(r *Record) Value { return Text(r.Member) }},
	{"index", field.Int, func(r *Record) Value { return IntIf(r.Source != "", r.Index) }},
	{"id", field.String, func(r *Record) Value { return Text(r.ID) }},
	{"expected", field.Int, expectedOf},
	{"hash", field.String, hashOf},
	{"rows", field.Int, func(r *Record) Value { return IntIf(r.Rows > 0, r.Rows) }},
	{"cols", field.Int, func(r *Record) Value { return IntIf(r.Cols > 0, r.Cols) }},
	{"outcome", field.String, func(r *Record) Value { return Text(string(r.Outcome)) }},
	{"moves", field.Int, func(r *Record) Value { return IntIf(r.Answered(), r.Moves) }},
	{"cached", field.Bool, func(r *Record) Value { return Bool(r.Cached) }},
	{"path", field.String, func(r *Record) Value { return Text(r.Path) }},
	{"error", field.String, func(r *Record) Value { return Text(r.Error) }},
}

// verdictColumns follow those in the rows of check.
var verdictColumns = Columns[Record]{
	{"verdict", field.String, func(r *Record) Value { return Text(string(r.Verdict)) }},
	{"reason", field.String, func(r *Record) Value { return Text(r.Reason) }},
}

// optionalColumns are only written if they are chosen.
var optionalColumns = Columns[Record]{{"rotations", field.Int, rotationsOf}}

func expectedOf(r *Record) Value {
	if r.Expected == nil {
		return Value{}
	}
	return Int(*r.Expected)
}

func hashOf(r *Record) Value {
	if !r.hasHash() {
		return Value{}
	}
	return Value{kind: hashValue, hash: &r.Hash}
}

func rotationsOf(r *Record) Value {
	n, isSolved := r.Rotations()
	return IntIf(isSolved, n)
}

// ChooseColumns returns the columns of some names, or the default ones for nil.
func ChooseColumns(names []string, withVerdicts bool) (Columns[Record], error) {
	usual := RowColumns
	if withVerdicts {
		usual = slices.Concat(usual, verdictColumns)
	}
	if names == nil {
		return usual, nil
	}
	known := slices.Concat(usual, optionalColumns)
	var chosen Columns[Record]
	for i, name := range names {
		c, found := known.named(name)
		if !found {
			var all []string
			for _, c := range known {
				all = append(all, c.Name)
			}
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(all, ", "))
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("%q comes twice", name)
		}
		chosen = append(chosen, c)
	}
	return chosen, nil
}
