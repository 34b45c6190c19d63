package bracket

// This file passes over values: those that need no reading, and those that break off.

// skipValue passes the bracket at the current token, without looking for grids in it.
func (p *parser) skipValue() { p.skipBrackets(0) }

// skipBrackets passes the end of so many brackets that are open, or for none, of the one that opens here.
func (p *parser) skipBrackets(open int) {
	for {
		t := p.tok
		if t.kind == tokEnd || t.broken || p.beginsNextRecord() {
			if !p.startsLine() {
				p.lost += open
			}
			p.breakOff("a record")
			return
		}
		switch t.kind {
		case tokOpen:
			open++
			p.checkDepth(p.depth + open)
		case tokGrid:
			p.checkDepth(p.depth + open + 1)
		case tokClose:
			open--
		}
		if p.next(); open == 0 {
			return
		}
	}
}

// beginsNextRecord reports whether the current token shows that a bracket before it was never closed.
func (p *parser) beginsNextRecord() bool {
	lacksComma := p.before.kind != tokComma && p.before.kind != tokOpen && p.before.kind != tokKey
	if p.startsLine() {
		return p.lastValue != spread || p.IsLines || lacksComma
	}
	return p.tok.kind == tokOpen && p.tok.char == '{' && p.tok.first && lacksComma
}

// startsLine reports whether a bracket begins the line after a value's first
// line, as the next value would if this one were cut short.
func (p *parser) startsLine() bool {
	return (p.tok.kind == tokOpen || p.tok.kind == tokGrid) && p.tok.margin && p.before.line == p.valueLine
}

// breakOff gives up the current top-level value. Reading goes on from the
// current token, so the grids after the fault still get their answers.
func (p *parser) breakOff(what string) {
	p.cut = true
	if p.err != nil {
		return
	}
	if !p.startsLine() {
		p.lost += p.depth
	}
	subject := "the line ends"
	if p.tok.kind == tokEnd {
		subject = "the text ends"
	} else if !p.tok.first && !p.tok.broken {
		subject = "a bracket is not closed"
	}
	p.addStray(p.before.line, subject+" inside "+what)
}
