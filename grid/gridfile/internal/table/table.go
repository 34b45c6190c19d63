// Package table reads grids that have one row to a line: CSV and its kin, art, and MovingAI maps.
package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// A table reads grids that have one row to a line. Any rectangle is a grid, so
// its care goes into never dropping a row as a title, or splitting a grid in two.
type table struct {
	*lines
	cur, after tableLine // the current line and the one after it
	builder    rowpack.Builder
	form       rowpack.Form
	repeated   []byte // the text of cur, while that is a row of the current grid
}

// A tableLine is a line, read as a row.
type tableLine struct {
	rowpack.Fields
	row rowpack.Row
}

func (l *tableLine) read(text []byte, skip int) {
	l.Split(text)
	l.Parse(&l.row, skip)
}

// A style is what all rows of one grid share.
type style struct {
	sep  byte
	lead int
	art  bool
}

func (l *tableLine) style() style { return style{l.Sep, l.Lead, l.row.Marks > l.row.Digits} }

// A run is a grid that has been read, and what stood above it.
type run struct {
	rowpack.Found
	above      preface
	rows, cols int
}

// Read reads grids that have one row to a line.
func Read(in io.Reader, out rowpack.Sink) error {
	t := table{lines: newLines(in)}
	// Each run is held back until the next shows that it is not half of a grid.
	var held *run
	sendHeld := func() error {
		if held == nil {
			return nil
		}
		return out(held.Found)
	}
	var gap preface
	for {
		above := t.preface(gap)
		if !t.ok && above.size == nil {
			return cmp.Or(sendHeld(), t.err())
		}
		r := &run{above: above}
		var err error
		if gap, err = t.rows(r); err != nil {
			return cmp.Or(sendHeld(), err)
		}
		if doubt := r.doubt(held); doubt != "" {
			r.Found = rowpack.Found{Err: rowpack.AtLine(above.line, doubt)}
		} else if err := sendHeld(); err != nil {
			return err
		}
		held = r
	}
}

// doubt says why r may be the rest of the grid before it.
func (r *run) doubt(before *run) string {
	if before == nil {
		return ""
	}
	above := r.above
	series := before.above.title != "" && (r.rows == before.rows || sameName(above.title, before.above.title))
	switch {
	case r.cols != before.cols || above.size != nil || before.above.size != nil:
	case above.blanks == 0 && !series:
		return fmt.Sprintf("%q stands between rows: remove it if this is one grid, or add an empty line if two", above.title)
	case above.title != "" || above.columns > 0:
	case r.rows == 1:
		return "an empty line comes before the last row: remove it"
	case above.emptyCells && above.blanks == 1 && r.rows != before.rows:
		return "a row is empty: fill or remove it if this is one grid, or add a second empty row if two"
	}
	return ""
}

// rows reads one grid into r. It returns what it read of the gap after it.
func (t *table) rows(r *run) (gap preface, _ error) {
	b, above := &t.builder, &r.above
	b.Reset(t.number)
	t.repeated = t.repeated[:0]
	var first style
	packed, spaced := false, 0
	for ; t.ok && b.Rows <= grid.MaxSide; t.next() {
		if packed && len(t.text) == t.form.Length && b.AddPacked(t.text, &t.form) {
			continue
		}
		// A small archive of one endless grid repeats its rows, and must be refused quickly.
		if len(t.text) > 0 && above.index == 0 && t.cur.row.Valid() && bytes.Equal(t.text, t.repeated) {
			b.Add(&t.cur.row, t.number)
			continue
		}
		if blank(t.text) {
			gap = t.blanks()
			// One row is no grid, so an empty line after it parts nothing. If that goes
			// on, the file is double-spaced.
			t.cur.read(t.text, above.index)
			stray := spaced == b.Rows-1 && (spaced == 0 || gap.blanks == 1) && !gap.emptyCells
			if !t.ok || !t.cur.row.Valid() || t.cur.row.Cells != b.Cols || !stray && !above.wantsMore(b) {
				break
			}
			spaced, gap = spaced+1, preface{}
		}
		l := &t.cur
		l.read(t.text, above.index)
		if l.row.Cells > grid.MaxSide {
			return gap, rowpack.PastLimit(t.number, rowpack.TooManyCols)
		}
		if b.Rows == 0 {
			first = l.style()
			packed = above.index == 0 && t.setForm(l)
		} else if fits := l.row.Valid() && l.row.Cells == b.Cols; !fits && (above.fits(b) || !l.isRow(first.sep, b.Cols)) {
			break
		}
		t.addRow(above, first)
		t.repeated = append(t.repeated[:0], t.text...)
	}
	switch {
	case b.Rows > grid.MaxSide:
		return gap, rowpack.PastLimit(t.number-1, rowpack.TooManyRows)
	case gap.blanks == 0 && t.err() != nil:
		return gap, t.err() // the grid may have gone on
	case above.size != nil && !above.fits(b):
		b.Fail(above.sizeLine, fmt.Sprintf("the size line says %v, but the grid is %dx%d", above.size, b.Rows, b.Cols))
	case above.columns > 0 && above.columns != b.Cols:
		b.Fail(b.Line, fmt.Sprintf("the header has %d columns, but the rows have %d", above.columns, b.Cols))
	}
	r.Found, r.rows, r.cols = b.Record(), b.Rows, b.Cols
	return gap, nil
}

func (t *table) addRow(above *preface, first style) {
	b, l := &t.builder, &t.cur
	if l.Lead != first.lead {
		b.Fail(t.number, fmt.Sprintf("rows 1 and %d begin in different columns: a first cell is empty", b.Rows+1))
	}
	b.Add(&l.row, t.number)
	if l.style() != first || !l.row.Valid() {
		b.Fail(t.number, fmt.Sprintf("row %d mixes separators or symbols", b.Rows))
	}
	if above.index == 0 || len(l.List) == 0 {
		return
	}
	// A numbered index must count up, or this "index" may be the grid's first column.
	n, numbered := rowpack.Integer(l.List[0])
	if b.Rows == 1 {
		above.firstIndex = n
	} else if numbered && n != above.firstIndex+b.Rows-1 {
		b.Fail(t.number, "the header is that of a table with an index, but the first column does not count up")
	}
}

// setForm prepares the fast path for rows that are written like the current one.
func (t *table) setForm(l *tableLine) bool {
	if l.row.Digits != l.row.Cells || l.row.Cells < grid.MinSide || l.Lead > 0 {
		return false
	}
	sep := t.text[1 : 1+min(2, max(0, bytes.IndexAny(t.text[1:], "01")))]
	t.form.Set(l.row.Cells, string(sep), "")
	_, rows := t.form.AppendRows(nil, t.text, 1)
	return rows == 1 && len(t.text) == t.form.Length
}

// HasRow reports whether any line of text is a row.
func HasRow(text []byte) bool {
	var l tableLine
	for lines := newLines(bytes.NewReader(text)); lines.ok; lines.next() {
		l.read(lines.text, 0)
		if l.row.Good() >= grid.MinSide && 2*l.row.Good() > l.row.Cells {
			return true
		}
	}
	return false
}
