package table

import (
	"bytes"
	"fmt"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A style is what all rows of one grid share.
type style struct {
	sep         byte
	lead        int
	digits, art bool // which alphabets they have used
}

// rows reads one grid, or one block of its columns, into r. It returns what it read of the gap after it.
func (t *table) rows(r *run) (gap preface, _ error) {
	b, above := &t.builder, &r.above
	b.Reset(t.number)
	t.repeated, t.header = t.repeated[:0], above.header
	var first style
	packed, spaced, firstLine := false, 0, t.number
	for ; t.ok && b.Rows <= grid.MaxSide; t.next() {
		if packed && len(t.text) == t.form.Length && b.AddPacked(t.text, &t.form) {
			continue
		}
		// A small archive of one endless grid repeats its rows, and must be refused quickly.
		if len(t.text) > 0 && above.index == 0 && t.cur.row.Valid() && bytes.Equal(t.text, t.repeated) {
			b.Add(&t.cur.row, t.number)
			continue
		}
		l, rows := &t.cur, shape{first.sep, b.Cols}
		if t.isBlank(t.text) {
			gap = t.blanks()
			// One row is no grid, so an empty line after it parts nothing. If that goes
			// on, the file is double-spaced.
			l.read(t.text, above.index)
			stray := spaced == b.Rows-1 && (spaced == 0 || gap.blanks == 1) && !gap.emptyCells
			fits := l.row.Valid() && l.row.Cells == b.Cols || spaced > 0 && l.hasShape(rows)
			if !t.ok || !fits || !stray && !above.wantsMore(b) {
				break
			}
			spaced, gap = spaced+1, preface{}
		}
		l.read(t.text, above.index)
		if l.row.Cells > grid.MaxSide {
			return gap, rowpack.PastLimit(t.number, rowpack.TooManyCols)
		}
		fits := l.row.Valid() && l.row.Cells == b.Cols
		if b.Rows == 0 {
			first = style{sep: l.Sep, lead: l.Lead}
			packed = above.index == 0 && t.setForm(l)
		} else if !fits && (above.fits(b) || !l.isRow(rows) || t.beginsNote()) {
			break
		}
		t.addRow(above, &first)
		t.repeated = append(t.repeated[:0], t.text...)
	}
	switch {
	case b.Rows > grid.MaxSide:
		return gap, rowpack.PastLimit(t.number-1, rowpack.TooManyRows)
	case gap.blanks == 0 && t.err() != nil:
		return gap, t.err() // the grid may have gone on
	}
	r.rows, r.cols, r.isSpaced = b.Rows, b.Cols, spaced > 0
	t.checkPreface(above, shape{first.sep, b.Cols}, r.isSpaced)
	spacing := min(spaced, 1)
	if above.titleLine >= firstLine-1-spacing && !above.fits(b) {
		t.refuseHiddenRow(above.title, above.titleLine, first)
	}
	if t.ok && gap.blanks <= spacing && !above.fits(b) && !t.beginsNote() && !t.isRowOrHeader() {
		t.refuseHiddenRow(t.text, t.number, first)
	}
	if above.header.kind >= printed {
		r.blocks = []rowpack.Builder{b.Clone()}
	} else {
		r.Found = b.Record()
	}
	return gap, nil
}

// lookAhead reads the current line as if it had no index, and says what header it would be above the next.
func (t *table) lookAhead() (tableLine, header) {
	l := newLine(t.rules.Symbols)
	l.read(t.text, 0)
	t.after.read(t.ahead, 0)
	return l, l.header(&t.after, t.header)
}

// beginsNote reports whether the current line is an answer, or the header of more columns, however like a row it is.
func (t *table) beginsNote() bool {
	kind, _ := t.answer()
	_, h := t.lookAhead()
	return kind.IsAnswer() || t.header.kind >= printed && h.kind >= printed
}

// isRowOrHeader reports whether the current line begins the next grid.
func (t *table) isRowOrHeader() bool {
	l, h := t.lookAhead()
	return l.row.Valid() || h.kind != noHeader
}

// checkPreface fails a grid that disagrees with what stands above it.
func (t *table) checkPreface(above *preface, rows shape, isDoubleSpaced bool) {
	b, title := &t.builder, &t.after
	title.read(above.title, 0)
	_, isSeries := series(title.List)
	switch {
	case above.size != nil && !above.fits(b):
		b.Fail(above.sizeLine, fmt.Sprintf("the size line says %v, but the grid is %dx%d", above.size, b.Rows, b.Cols))
	case above.header.kind != noHeader && above.header.columns != b.Cols:
		b.Fail(b.Line, fmt.Sprintf("the header has %d columns, but the rows have %d", above.header.columns, b.Cols))
	case above.header.kind != noHeader || above.size != nil:
	case title.Sep == rows.sep && len(title.List) > b.Cols && (title.Sep != ' ' || isSeries):
		b.Fail(above.titleLine, fmt.Sprintf("the header has %d names, but the rows have %d cells", len(title.List), b.Cols))
	case isDoubleSpaced && title.hasShape(rows):
		b.Fail(above.titleLine, fmt.Sprintf("%q may be the first row: name its symbols with --wall and --free, or remove it", rowpack.Excerpt(above.title)))
	}
}

func (t *table) addRow(above *preface, first *style) {
	b, l := &t.builder, &t.cur
	if l.Lead != first.lead {
		b.Fail(t.number, fmt.Sprintf("rows 1 and %d begin in different columns: a first cell is empty", b.Rows+1))
	}
	if l.Sep == ' ' && first.sep == 0 {
		b.Fail(t.number, fmt.Sprintf("row %d has spaces among its cells; if a space is a free cell, add --free ' '", b.Rows+1))
	}
	b.Add(&l.row, t.number)
	first.digits, first.art = first.digits || l.row.Digits > 0, first.art || l.row.Art > 0
	if l.Sep != first.sep || first.digits && first.art {
		b.Fail(t.number, fmt.Sprintf("row %d mixes separators or symbols", b.Rows))
	}
	if above.index == 0 || len(l.List) == 0 {
		return
	}
	// A numbered index must count up, or this "index" may be the grid's first column.
	n, numbered := rowpack.Integer(bytes.Trim(l.List[0], "[,]"))
	if b.Rows == 1 {
		above.firstIndex = n
	} else if numbered && n != above.firstIndex+b.Rows-1 {
		b.Fail(t.number, "the header is that of a table with an index, but the first column does not count up")
	}
}

// setForm prepares the fast path for rows that are written like the current one.
func (t *table) setForm(l *tableLine) bool {
	if l.row.Digits != l.row.Cells || l.row.Cells < grid.MinSide || l.Lead > 0 || !t.rules.Symbols.KeepBits() {
		return false
	}
	sep := t.text[1 : 1+min(2, max(0, bytes.IndexAny(t.text[1:], "01")))]
	t.form.Set(l.row.Cells, string(sep), "")
	_, rows := t.form.AppendRows(nil, t.text, 1)
	return rows == 1 && len(t.text) == t.form.Length
}
