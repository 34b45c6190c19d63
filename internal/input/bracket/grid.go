package bracket

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// rows reads the rest of a grid whose opening bracket was open.
func (p *parser) rows(open token) {
	b := &p.builder
	p.isMixed = false
	var name string // a word between rows, which must turn out to be a type name
	for !p.cut && p.checkHeight() {
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(' && b.Rows == 1 && !p.IsJSON:
			return
		case t.kind == tokGrid && p.mayBeMixed():
			p.skipMixed(0)
			continue
		case t.kind == tokEnd || t.kind == tokGrid || t.broken:
			p.breakOff("a grid")
			return
		case t.kind == tokOpen:
			name = ""
			p.bracketRow()
			continue
		case t.kind == tokString:
			p.fields.Split(p.text)
			p.fields.Parse(&p.row, 0)
			p.checkWidth()
			b.Add(&p.row, t.line)
		case t.kind == tokWord && t.char == ';' && name == "" && p.before.kind == tokClose && !p.IsJSON:
		case t.kind == tokWord && p.isName():
			name = rowpack.Excerpt(p.text)
		case t.kind == tokWord && (string(p.text) == "..." || string(p.text) == "…"):
			b.Fail(t.line, rowpack.Elided)
		case t.kind == tokWord || t.kind == tokKey:
			b.Fail(t.line, fmt.Sprintf("%q stands where row %d should", rowpack.Excerpt(p.text), b.Rows+1))
		case name != "":
			b.Fail(t.line, fmt.Sprintf("%q stands where row %d should", name, b.Rows+1))
		case t.kind == tokComma && p.before.kind == tokComma:
			b.Fail(t.line, fmt.Sprintf("row %d is missing", b.Rows+1))
		}
		if p.tok.kind == tokClose {
			p.closeGrid(open)
			return
		}
		p.next()
	}
}

func (p *parser) closeGrid(open token) {
	b := &p.builder
	if !closes(open, p.tok) {
		b.Fail(p.tok.line, fmt.Sprintf("%q closes %q", p.tok.char, open.char))
	}
	// In source code, one row in parentheses is a call: zeros((3, 3)).
	isCall := b.Rows == 1 && open.char == '(' && !p.IsJSON
	isOtherData := p.isMixed && p.under == keyed.Other && !p.expands
	p.length = b.Rows
	if p.err == nil && !isCall && !isOtherData {
		found, fault := b.Result()
		p.addMatrix(&found, b.Line, fault)
	}
	p.leave()
}

// bracketRow reads a row after the first, or finds that the next value begins here.
func (p *parser) bracketRow() {
	open, before := p.tok, p.before
	if p.packedRow() {
		return
	}
	p.next()
	if p.tok.kind == tokOpen || p.tok.kind == tokGrid || p.tok.kind == tokKey ||
		open.margin && before.line == p.valueLine && before.kind != tokComma && p.lastValue != spread {
		isNextLine := p.startsLine()
		p.back(open, before)
		if p.mayBeMixed() && !isNextLine {
			p.skipMixed(0)
		} else {
			p.breakOff("a grid")
		}
		return
	}
	p.cells(laterRow)
	if p.tok.kind == tokClose {
		p.checkCloser(open)
		p.next()
		p.builder.Add(&p.row, open.line)
		return
	}
	if (p.tok.kind == tokOpen || p.tok.kind == tokGrid) && p.mayBeMixed() {
		p.skipMixed(1)
		return
	}
	p.builder.Rows++
	p.builder.Fail(open.line, fmt.Sprintf("row %d is not closed", p.builder.Rows))
	if !p.startsLine() {
		p.lost++
	}
}

// mayBeMixed is for a bracket where a row or a cell should be. In a field, it may well be an element of a list that is no matrix.
func (p *parser) mayBeMixed() bool { return p.inRecord && p.before.kind == tokComma && !p.startsLine() }

// skipMixed passes such an element, of which so many brackets are open.
func (p *parser) skipMixed(open int) {
	p.isMixed = true
	p.builder.Rows++
	p.builder.Fail(p.tok.line, fmt.Sprintf("row %d holds a list or an object, and not cells", p.builder.Rows))
	p.skipBrackets(open)
}

// packedRow takes a row of single digits straight from the buffer.
func (p *parser) packedRow() bool {
	w := p.window()
	if p.unread || len(w) < 3 || p.builder.Cols < grid.MinSide || p.builder.Cols > grid.MaxSide || p.blocks.skipsScan {
		return false
	}
	var sep string
	switch {
	case w[1] == ',' && w[2] == ' ':
		sep = ", "
	case w[1] == ',':
		sep = ","
	case w[1] == ' ':
		sep = " "
	default:
		return false
	}
	p.form.Set(p.builder.Cols, sep, closer(p.tok))
	if !p.builder.AddPacked(w, &p.form) {
		return false
	}
	p.skip(p.form.Length)
	p.tok = token{kind: tokClose, char: p.behind, line: p.line}
	p.unclosed--
	p.next()
	return true
}

// A rowPlace is where some cells stand, which decides what ends them.
type rowPlace byte

const (
	firstInParentheses rowPlace = iota // or braces; this and the next two may yet be something else than a row
	firstInBrackets
	firstAssigned // in the brackets after an =
	laterRow      // in a bracket of its own
	bareRow       // after a semicolon, or the end of a line
)

func (p *parser) firstRowPlace() rowPlace {
	switch {
	case p.tok.char != '[':
		return firstInParentheses
	case p.before.kind == tokWord && p.before.char == '=':
		return firstAssigned
	}
	return firstInBrackets
}

// cells reads cells and commas into p.row. In a first bracket, it stops at a string that
// holds a row or a grid. It returns whether all that it read could be a type name.
func (p *parser) cells(where rowPlace) (onlyNames bool) {
	p.row.Reset()
	for onlyNames = true; ; p.next() {
		switch p.tok.kind {
		case tokComma:
			if p.before.kind == tokComma || p.before.kind == tokOpen {
				p.row.PushBad(nil)
			}
		case tokString:
			if p.tok.broken || where < laterRow && (p.isRowString() || HoldsGrid(p.text, p.rules.Symbols)) {
				return false
			}
			p.row.Add(p.text)
			if where < laterRow {
				p.otherRows.Add(p.text)
			}
		case tokWord:
			if (p.tok.first || p.tok.char == ';') && p.endsBareRow(where) {
				return false
			}
			p.row.Add(p.text)
		default:
			return onlyNames
		}
		onlyNames = onlyNames && p.tok.kind == tokWord && p.isName()
		if !p.unread && p.tok.kind == tokComma && p.rules.Symbols == nil {
			p.simpleCells()
		}
		p.checkWidth()
	}
}

// simpleCells takes the commonest cells, each with its comma, straight from the buffer.
func (p *parser) simpleCells() {
	for p.row.Cells <= p.mostCells() {
		w, n := p.skipSpace(), 0
		switch {
		case len(w) < len("false,"):
			return
		case rowpack.IsBit(w[0]) && w[1] == ',':
			n = 2
		case rowpack.IsBit(w[0]) && string(w[1:4]) == ".0,":
			n = 4
		case w[0]|0x20 == 't' && string(w[1:5]) == "rue,":
			n = 5
		case w[0]|0x20 == 'f' && string(w[1:6]) == "alse,":
			n = 6
		default:
			return
		}
		wall := w[0] & 1
		if n == len("true,") {
			wall = 1
		}
		p.row.Digits++
		p.row.Push(wall)
		p.skip(n)
		p.tok.line, p.tok.first, p.first = p.line, false, false
	}
}

// maxOtherData bounds the rows and cells of what may be a record's other data.
const maxOtherData = 1 << 24

// mostCells returns how long a row or a column may be before the file is given up. Until a
// record has ended, a matrix in it may turn out to be a list of coordinates, and no grid.
func (p *parser) mostCells() int {
	if p.hasKeys && p.under != keyed.Grid {
		return maxOtherData
	}
	return grid.MaxSide
}

func (p *parser) checkWidth() {
	if p.row.Cells > p.mostCells() {
		p.fail(rowpack.TooManyCols)
	}
}

// checkHeight reports whether the grid may go on.
func (p *parser) checkHeight() bool {
	if p.builder.Rows > p.mostCells() {
		p.fail(rowpack.TooManyRows)
		p.tok, p.unread, p.cut = token{line: p.line}, false, true
	}
	return !p.cut
}

func (p *parser) checkCloser(open token) {
	if !closes(open, p.tok) {
		p.row.PushBad([]byte{p.tok.char})
	}
}

func closer(open token) string {
	switch open.char {
	case '[':
		return "]"
	case '{':
		return "}"
	}
	return ")"
}

func closes(open, t token) bool { return t.char == closer(open)[0] }

// isName reports whether the current word could be part of a type, as in
// "new int[] {" or "vec![".
func (p *parser) isName() bool {
	if !isLetter(p.tok.char) && p.tok.char != '&' {
		return false
	}
	switch string(p.text) {
	case "null", "nil", "None", "nan", "NaN", "true", "True", "false", "False":
		return false
	}
	return true
}

// isRowString reports whether the current string is a row, such as "0010".
func (p *parser) isRowString() bool {
	if len(p.text) < grid.MinSide {
		return false
	}
	if c := p.text[0]; p.rules.Symbols == nil && !rowpack.IsBit(c) && c != '#' && c != '.' && !rowpack.IsMark(c) {
		return false
	}
	r := rowpack.Row{Symbols: p.rules.Symbols}
	p.fields.Split(p.text)
	p.fields.Parse(&r, 0)
	return r.Valid() && r.Cells >= grid.MinSide
}
