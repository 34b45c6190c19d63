package gridfile

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
)

// rows reads the rest of a grid whose opening bracket was open.
func (p *parser) rows(open token) {
	b := &p.builder
	var name string // a word between rows, which must turn out to be a type name
	for !p.cut {
		if b.rows > grid.MaxSide && !p.mayBeOtherData() {
			p.fail(tooManyRows)
		}
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(' && b.rows == 1 && !p.strict:
			return
		case t.kind == tokEnd || t.kind == tokGrid || t.broken:
			p.breakOff("a grid")
			return
		case t.kind == tokOpen:
			name = ""
			p.bracketRow()
			continue
		case t.kind == tokString:
			p.fields.split(p.text)
			p.fields.parse(&p.row, 0)
			p.checkWidth()
			b.add(&p.row, t.line)
		case t.kind == tokWord && p.isName():
			name = excerpt(p.text)
		case t.kind == tokWord && (string(p.text) == "..." || string(p.text) == "…"):
			b.fail(t.line, elided)
		case t.kind == tokWord || t.kind == tokKey:
			b.fail(t.line, fmt.Sprintf("%q stands where row %d should", excerpt(p.text), b.rows+1))
		case name != "":
			b.fail(t.line, fmt.Sprintf("%q stands where row %d should", name, b.rows+1))
		case t.kind == tokComma && p.before.kind == tokComma:
			b.fail(t.line, fmt.Sprintf("row %d is missing", b.rows+1))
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
		b.fail(p.tok.line, fmt.Sprintf("%q closes %q", p.tok.char, open.char))
	}
	// In source code, one row in parentheses is a call: zeros((3, 3)).
	if p.err == nil && (b.rows > 1 || open.char != '(' || p.strict) {
		g, fault := b.result()
		p.add(item{Record: Record{Grid: g}, line: b.line, fault: fault, named: p.named})
	}
	p.next()
}

// bracketRow reads a row after the first, or finds that the next value begins here.
func (p *parser) bracketRow() {
	open, before := p.tok, p.before
	if p.packedRow() {
		return
	}
	if p.next(); p.tok.kind == tokOpen || p.tok.kind == tokGrid || p.tok.kind == tokKey ||
		open.margin && before.line == p.valueLine && before.kind != tokComma && p.oneALine {
		p.back(open, before)
		p.breakOff("a grid")
		return
	}
	p.cells(false)
	if p.tok.kind == tokClose {
		p.closeRow(open)
		p.builder.add(&p.row, open.line)
		return
	}
	p.builder.rows++
	p.builder.fail(open.line, fmt.Sprintf("row %d is not closed", p.builder.rows))
	if !p.startsLine() {
		p.lost++
	}
}

// packedRow takes a row of single digits straight from the buffer.
func (p *parser) packedRow() bool {
	w := p.window()
	if p.unread || len(w) < 3 || p.builder.cols < grid.MinSide {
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
	if p.form.set(p.builder.cols, sep, closer(p.tok)); !p.builder.addPacked(w, &p.form) {
		return false
	}
	p.skip(p.form.length)
	p.tok = token{kind: tokClose, char: p.behind, line: p.line}
	p.next()
	return true
}

// cells reads cells and commas into p.row. With probing set the bracket may yet
// be something else, and cells stops at a string that holds a row or a grid.
// It returns whether all that it read could be a type name.
func (p *parser) cells(probing bool) (onlyNames bool) {
	p.row.reset()
	for onlyNames = true; ; p.next() {
		switch p.tok.kind {
		case tokComma:
			if p.before.kind == tokComma || p.before.kind == tokOpen {
				p.row.pushBad(nil)
			}
		case tokString:
			if p.tok.broken || probing && (p.isRowString() || holdsBrackets(p.text)) {
				return false
			}
			p.row.add(trimSpace(p.text))
		case tokWord:
			p.row.add(p.text)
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
	for p.row.n <= grid.MaxSide {
		w, n := p.skipSpace(), 0
		switch {
		case len(w) < len("false,"):
			return
		case w[0]&^1 == '0' && w[1] == ',':
			n = 2
		case w[0]&^1 == '0' && string(w[1:4]) == ".0,":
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
		p.row.digits++
		p.row.push(wall)
		p.skip(n)
		p.tok.line, p.tok.first, p.first = p.line, false, false
	}
}

func (p *parser) checkWidth() {
	if p.row.n > grid.MaxSide && (p.named || p.records == 0 || p.muted == 0 && p.row.valid()) {
		p.fail(tooManyCols)
	}
}

// mayBeOtherData reports whether the matrix being read is likely a record's other
// data, such as a list of coordinates, which no limit on grids should stop.
func (p *parser) mayBeOtherData() bool {
	return !p.named && p.records > 0 && (p.muted > 0 || p.builder.fault != "")
}

func (p *parser) closeRow(open token) {
	if !closes(open, p.tok) {
		p.row.pushBad([]byte{p.tok.char})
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
	if len(p.text) < grid.MinSide || p.text[0]&^1 != '0' && p.text[0] != '#' && p.text[0] != '.' {
		return false
	}
	var r row
	p.fields.split(p.text)
	p.fields.parse(&r, 0)
	return r.valid() && r.n >= grid.MinSide
}
