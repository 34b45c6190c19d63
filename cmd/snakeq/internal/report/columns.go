package report

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/field"
	"github.com/snakeq/snakeq/solver"
)

// A Column is a field of a result row.
type Column byte

const (
	source Column = iota
	member
	index
	id
	expected
	hash
	rowCount
	colCount
	outcome
	moves
	cached
	path
	rowError
	verdict
	reason
	rotations
)

var columnTypes = [...]field.Type{
	source: {Name: "source", Kind: field.String}, member: {Name: "member", Kind: field.String}, index: {Name: "index", Kind: field.Int},
	id: {Name: "id", Kind: field.String}, expected: {Name: "expected", Kind: field.Int}, hash: {Name: "hash", Kind: field.String},
	rowCount: {Name: "rows", Kind: field.Int}, colCount: {Name: "cols", Kind: field.Int}, outcome: {Name: "outcome", Kind: field.String},
	moves: {Name: "moves", Kind: field.Int}, cached: {Name: "cached", Kind: field.Bool}, path: {Name: "path", Kind: field.String},
	rowError: {Name: "error", Kind: field.String}, verdict: {Name: "verdict", Kind: field.String}, reason: {Name: "reason", Kind: field.String},
	rotations: {Name: "rotations", Kind: field.Int},
}

// ColumnNamed finds a column.
func ColumnNamed(name string) (_ Column, found bool) {
	i := slices.IndexFunc(columnTypes[:], func(t field.Type) bool { return t.Name == name })
	return Column(i), i >= 0
}

// DefaultColumns are those that a row has unless others are chosen.
func DefaultColumns(withRulings bool) (columns []Column) {
	for c := range rotations {
		if withRulings || !c.IsRuling() {
			columns = append(columns, c)
		}
	}
	return columns
}

// ChooseColumns returns the columns of some names, or the default ones for nil.
func ChooseColumns(names []string, withRulings bool) ([]Column, error) {
	usual := DefaultColumns(withRulings)
	if names == nil {
		return usual, nil
	}
	var chosen []Column
	for _, name := range names {
		c, found := ColumnNamed(name)
		if !found || c.IsRuling() && !withRulings {
			var known []string
			for _, c := range usual {
				known = append(known, c.Type().Name)
			}
			return nil, fmt.Errorf("%q is not one of %s, rotations", name, strings.Join(known, ", "))
		}
		if slices.Contains(chosen, c) {
			return nil, fmt.Errorf("%q comes twice", name)
		}
		chosen = append(chosen, c)
	}
	return chosen, nil
}

// IsRuling reports whether only check has the column.
func (c Column) IsRuling() bool { return c == verdict || c == reason }

// Type has the column's name and kind.
func (c Column) Type() *field.Type { return &columnTypes[c] }

// RotationsOf returns how often the best route of a solved grid rotates.
func RotationsOf(r *enqueue.Row) (n int, isThere bool) {
	return r.Moves - (r.Rows + r.Cols - 3), r.Outcome == solver.Solved
}

func (c Column) number(r *enqueue.Row) (n int, isThere bool) {
	switch c {
	case index:
		return r.Index, r.Source != ""
	case rowCount:
		return r.Rows, r.Rows > 0
	case colCount:
		return r.Cols, r.Cols > 0
	case moves:
		return r.Moves, r.Answered()
	case rotations:
		return RotationsOf(r)
	}
	if r.Expected == nil {
		return 0, false
	}
	return *r.Expected, true
}

func (c Column) text(r *enqueue.Row) string {
	switch c {
	case source:
		return r.Source
	case member:
		return r.Member
	case id:
		return r.ID
	case outcome:
		return string(r.Outcome)
	case path:
		return r.Path
	}
	return r.Error
}

// hasHash is false for an invalid row, and for a short hash that the cache lacks.
func hasHash(r *enqueue.Row) bool { return r.Error == "" }

// AppendJSON appends a row's value, or nothing if it is absent. The column is no ruling.
func (c Column) AppendJSON(b []byte, r *enqueue.Row) []byte {
	switch {
	case c == hash && hasHash(r):
		return append(hex.AppendEncode(append(b, '"'), r.Hash[:]), '"')
	case c == hash:
	case c == cached:
		return strconv.AppendBool(b, r.Cached)
	case c.Type().Kind == field.Int:
		if n, isThere := c.number(r); isThere {
			return strconv.AppendInt(b, int64(n), 10)
		}
	case c.text(r) != "":
		return AppendJSON(b, c.text(r))
	}
	return b
}
