package keyed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/width"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

const maxID = 1024

// Labels are what a record says about its grid. The zero value says nothing.
type Labels struct {
	id     string
	answer *int
	from   Kind // of the answer
	fault  string
}

// Set takes one field. An output or an answer that is no integer may be a route, and is ignored. So is a missing value.
func (l *Labels) Set(kind Kind, value []byte) {
	switch {
	case kind == ID && len(value) > maxID:
		l.fault = fmt.Sprintf("the id is longer than %d bytes", maxID)
	case kind == ID:
		l.id = string(value)
	case kind.IsAnswer() && kind >= l.from && len(value) > 0:
		if n, ok := integer(value); ok {
			l.answer, l.from = new(n), kind
		} else if kind >= ExpectedOutput && !field.IsMissing(value) {
			l.fault, l.from = fmt.Sprintf("the expected answer is %q, not an integer", rowpack.Excerpt(value)), kind
		}
	}
}

// integer also reads the wide digits of East Asian keyboards.
func integer(text []byte) (int, bool) {
	n, ok := rowpack.Integer(text)
	if !ok && len(text) < 32 {
		return rowpack.Integer(width.Fold.Bytes(text))
	}
	return n, ok
}

// HasID reports whether the record has a name.
func (l *Labels) HasID() bool { return l.id != "" }

// HasAnswer reports whether the record says what to expect, however badly.
func (l *Labels) HasAnswer() bool { return l.from != Other }

// Apply labels a grid, unless a record closer to it already has. It returns the labels' fault, or "".
func (l *Labels) Apply(f *rowpack.Found) string {
	f.ID, f.Expected = cmp.Or(f.ID, l.id), cmp.Or(f.Expected, l.answer)
	return l.fault
}

// Label is Apply for a grid whose own fault, if it has one, is its error.
func (l *Labels) Label(f *rowpack.Found) {
	if fault := l.Apply(f); fault != "" && f.Err == nil {
		f.Err, f.IsLikeGrid = errors.New(fault), true
	}
}

// Several is the fault of a record that has more than one matrix, under some keys.
func Several(keys ...string) string {
	if keys = slices.Compact(keys); len(keys) == 1 {
		return fmt.Sprintf("the record has several matrices under %.60q: give each a record of its own", keys[0])
	}
	return fmt.Sprintf("the record has several matrices, under %.60q and %.60q: name the grid's key with --key", keys[0], keys[1])
}

// AreOneGrid reports whether two finds are the same grid, as a record may have it in two forms.
func AreOneGrid(a, b *rowpack.Found) bool {
	return a.Grid.Rows() > 0 && a.Marks == b.Marks && bytes.Equal(a.Grid.PBM(), b.Grid.PBM())
}

// A CellReader finds the grids in one value of a column, in any form that a file could have.
type CellReader func(value []byte) []rowpack.Found

// HasSeveralParts reports whether a value has brackets or lines. One without is a name or a number, and no grid.
func HasSeveralParts(value []byte) bool { return bytes.ContainsAny(value, "[{(\r\n") }
