package bracket

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// rows reads the rest of a grid whose opening bracket was open.
func (p *parser) rows(open token) {
	b := &p.builder
	var name string // a word between rows, which must turn out to be a type name
	for !p.cut {
		if b.Rows > grid.MaxSide && !p.mayBeOtherData() {
			p.fail(rowpack.TooManyRows)
		}
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(' && b.Rows == 1 && !p.strict:
			return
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
	if p.err == nil && (b.Rows > 1 || open.char != '(' || p.strict) {
		g, fault := b.Result()
		p.add(item{Found: rowpack.Found{Grid: g}, line: b.Line, fault: fault, named: p.named})
	}
	p.next()
}

// bracketRow reads a row after the first, or finds that the next value begins here.
func (p *parser) bracketRow() {
	open, before := p.tok, p.before
	if p.packedRow() {
		return
	}
	p.next()
	if p.tok.kind == tokOpen || p.tok.kind == tokGrid || p.tok.kind == tokKey ||
		open.margin && before.line == p.valueLine && before.kind != tokComma && p.oneALine {
		p.back(open, before)
		p.breakOff("a grid")
		return
	}
	p.cells(false)
	if p.tok.kind == tokClose {
		p.closeRow(open)
		p.builder.Add(&p.row, open.line)
		return
	}
	p.builder.Rows++
	p.builder.Fail(open.line, fmt.Sprintf("row %d is not closed", p.builder.Rows))
	if !p.startsLine() {
		p.lost++
	}
}

// packedRow takes a row of single digits straight from the buffer.
func (p *parser) packedRow() bool {
	w := p.window()
	if p.unread || len(w) < 3 || p.builder.Cols < grid.MinSide {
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

// cells reads cells and commas into p.row. With probing set the bracket may yet
// be something else, and cells stops at a string that holds a row or a grid.
// It returns whether all that it read could be a type name.
func (p *parser) cells(probing bool) (onlyNames bool) {
	p.row.Reset()
	for onlyNames = true; ; p.next() {
		switch p.tok.kind {
		case tokComma:
			if p.before.kind == tokComma || p.before.kind == tokOpen {
				p.row.PushBad(nil)
			}
		case tokString:
			if p.tok.broken || probing && (p.isRowString() || rowpack.HoldsBrackets(p.text)) {
				return false
			}
			p.row.Add(rowpack.TrimSpace(p.text))
		case tokWord:
			p.row.Add(p.text)
		default:
			return onlyNames
		}
		onlyNames = onlyNames && p.tok.kind == tokWord && p.isName()
		if !p.unread && p.tok.kind == tokComma {
			p.simpleCells()
		}
		p.checkWidth()
	}
}

// simpleCells takes the commonest cells, each with its comma, straight from the buffer.
func (p *parser) simpleCells() {
	for p.row.Cells <= grid.MaxSide {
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

func (p *parser) checkWidth() {
	if p.row.Cells > grid.MaxSide && (p.named || p.records == 0 || p.muted == 0 && p.row.Valid()) {
		p.fail(rowpack.TooManyCols)
	}
}

// mayBeOtherData reports whether the matrix being read is likely a record's other
// data, such as a list of coordinates, which no limit on grids should stop.
func (p *parser) mayBeOtherData() bool {
	return !p.named && p.records > 0 && (p.muted > 0 || p.builder.Fault != "")
}

func (p *parser) closeRow(open token) {
	if !closes(open, p.tok) {
		p.row.PushBad([]byte{p.tok.char})
	}
	p.next()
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
	if len(p.text) < grid.MinSide || !rowpack.IsBit(p.text[0]) && p.text[0] != '#' && p.text[0] != '.' {
		return false
	}
	var r rowpack.Row
	p.fields.Split(p.text)
	p.fields.Parse(&r, 0)
	return r.Valid() && r.Cells >= grid.MinSide
}
