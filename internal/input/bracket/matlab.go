package bracket

// MATLAB, Octave and Julia write a matrix in one bracket, and end each row with a
// semicolon or with its line: [0 0 1; 0 0 0].

// endsBareRow reports whether the current token begins the next row of such a matrix.
func (p *parser) endsBareRow(where rowPlace) bool {
	if where == laterRow {
		return false
	}
	if where != bareRow && (p.row.Cells < 2 || p.row.Good()+p.row.Numbers < p.row.Cells) {
		return false // the first row must show that this is a matrix
	}
	if p.tok.char == ';' && where != firstInParentheses {
		return true
	}
	endsLine := p.tok.first && p.before.kind == tokWord && p.row.Cells > 0
	return endsLine && (where == firstAssigned || where == bareRow)
}

// bareRows reads the rest of such a matrix, whose first row is in p.row.
func (p *parser) bareRows(open token) {
	p.builder.Reset(open.line)
	p.isMixed = false
	for {
		p.builder.Add(&p.row, p.before.line)
		for p.tok.kind == tokWord && (p.tok.char == ';' || p.before.char == ';' && string(p.text) == "...") {
			p.next()
		}
		switch {
		case !p.checkHeight():
			return
		case p.tok.kind == tokClose:
			p.closeGrid(open)
			return
		case p.tok.kind != tokWord:
			p.breakOff("a grid")
			return
		}
		p.cells(bareRow)
	}
}
