package gridfile

import (
	"bytes"
	"fmt"
	"io"

	"github.com/snakeq/snakeq/grid"
)

// A table reads grids that have one row to a line. Any rectangle is a grid, so
// its care goes into never dropping a row as a title, or splitting a grid in two.
type table struct {
	*lines
	cur, after tableLine // the current line and the one after it
	builder    builder
	form       rowForm
	repeated   []byte // the text of cur, while that is a row of the current grid
}

// A tableLine is a line, read as a row.
type tableLine struct {
	fields
	row row
}

func (l *tableLine) read(text []byte, skip int) {
	l.split(text)
	l.parse(&l.row, skip)
}

// A style is what all rows of one grid share.
type style struct {
	sep  byte
	lead int
	art  bool
}

func (l *tableLine) style() style { return style{l.sep, l.lead, l.row.marks > l.row.digits} }

// A run is a grid that has been read, and what stood above it.
type run struct {
	Record
	above      preface
	rows, cols int
}

func readTable(in io.Reader, out sink) error {
	t := table{lines: newLines(in)}
	// Each run is held back until the next shows that it is not half of a grid.
	var held *run
	var gap preface
	for {
		above := t.preface(gap)
		if !t.ok && above.size == nil {
			break
		}
		r := &run{above: above}
		var err error
		if gap, err = t.rows(r); err != nil {
			if held != nil && out(held.Record) != nil {
				return errStopped
			}
			return err
		}
		if held != nil {
			if doubt := r.doubt(held); doubt != "" {
				r.Record = Record{Err: atLine(above.line, doubt)}
			} else if err := out(held.Record); err != nil {
				return err
			}
		}
		held = r
	}
	if held != nil && out(held.Record) != nil {
		return errStopped
	}
	return t.err()
}

// doubt says why r may be the rest of the grid before it.
func (r *run) doubt(before *run) string {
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
	b.reset(t.number)
	t.repeated = t.repeated[:0]
	var first style
	packed, spaced := false, 0
	for ; t.ok && b.rows <= grid.MaxSide; t.next() {
		if packed && len(t.text) == t.form.length && b.addPacked(t.text, &t.form) {
			continue
		}
		// A small archive of one endless grid repeats its rows, and must be refused quickly.
		if len(t.text) > 0 && above.index == 0 && t.cur.row.valid() && bytes.Equal(t.text, t.repeated) {
			b.add(&t.cur.row, t.number)
			continue
		}
		if blank(t.text) {
			gap = t.blanks()
			// One row is no grid, so an empty line after it parts nothing. If that goes
			// on, the file is double-spaced.
			t.cur.read(t.text, above.index)
			stray := spaced == b.rows-1 && (spaced == 0 || gap.blanks == 1) && !gap.emptyCells
			if !t.ok || !t.cur.row.valid() || t.cur.row.n != b.cols || !stray && !above.wantsMore(b) {
				break
			}
			spaced, gap = spaced+1, preface{}
		}
		l := &t.cur
		l.read(t.text, above.index)
		if l.row.n > grid.MaxSide {
			return gap, pastLimit(t.number, tooManyCols)
		}
		if b.rows == 0 {
			first = l.style()
			packed = above.index == 0 && t.setForm(l)
		} else if fits := l.row.valid() && l.row.n == b.cols; !fits && (above.fits(b) || !l.isRow(first.sep, b.cols)) {
			break
		}
		t.addRow(above, first)
		t.repeated = append(t.repeated[:0], t.text...)
	}
	switch {
	case b.rows > grid.MaxSide:
		return gap, pastLimit(t.number-1, tooManyRows)
	case gap.blanks == 0 && t.err() != nil:
		return gap, t.err() // the grid may have gone on
	case above.size != nil && !above.fits(b):
		b.fail(above.sizeLine, fmt.Sprintf("the size line says %v, but the grid is %dx%d", above.size, b.rows, b.cols))
	case above.columns > 0 && above.columns != b.cols:
		b.fail(b.line, fmt.Sprintf("the header has %d columns, but the rows have %d", above.columns, b.cols))
	}
	r.Record, r.rows, r.cols = b.record(), b.rows, b.cols
	return gap, nil
}

func (t *table) addRow(above *preface, first style) {
	b, l := &t.builder, &t.cur
	if l.lead != first.lead {
		b.fail(t.number, fmt.Sprintf("rows 1 and %d begin in different columns: a first cell is empty", b.rows+1))
	}
	b.add(&l.row, t.number)
	if l.style() != first || !l.row.valid() {
		b.fail(t.number, fmt.Sprintf("row %d mixes separators or symbols", b.rows))
	}
	if above.index == 0 || len(l.list) == 0 {
		return
	}
	// A numbered index must count up, or this "index" may be the grid's first column.
	n, numbered := integer(l.list[0])
	if b.rows == 1 {
		above.firstIndex = n
	} else if numbered && n != above.firstIndex+b.rows-1 {
		b.fail(t.number, "the header is that of a table with an index, but the first column does not count up")
	}
}

// setForm prepares the fast path for rows that are written like the current one.
func (t *table) setForm(l *tableLine) bool {
	if l.row.digits != l.row.n || l.row.n < grid.MinSide || l.lead > 0 {
		return false
	}
	sep := t.text[1 : 1+min(2, max(0, bytes.IndexAny(t.text[1:], "01")))]
	t.form.set(l.row.n, string(sep), "")
	_, rows := t.form.appendRows(nil, t.text, 1)
	return rows == 1 && len(t.text) == t.form.length
}

// hasTableRow reports whether any line of text is a row.
func hasTableRow(text []byte) bool {
	var l tableLine
	for lines := newLines(bytes.NewReader(text)); lines.ok; lines.next() {
		if l.read(lines.text, 0); l.row.good() >= grid.MinSide && 2*l.row.good() > l.row.n {
			return true
		}
	}
	return false
}
