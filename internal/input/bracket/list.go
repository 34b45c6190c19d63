package bracket

// A list is a bracket that has not shown itself to be a row, a grid or a record.
type list struct {
	open  token
	fresh bool // nothing but a type name has come yet
	rows  int
}

func (p *parser) list(l *list) {
	mark, plain, length, outer := p.count(), l.fresh, p.row.Cells, p.scope
	if l.open.char == '[' {
		p.inList, p.expands = true, p.expands || p.mayExpand
	}
	defer func() {
		p.scope = outer
		p.settle(mark)
	}()
	for ; !p.cut && p.stopped == nil; l.fresh = false {
		last := p.count()
		if p.tok.kind != tokComma && p.tok.kind != tokClose {
			length++
		}
		switch p.tok.kind {
		case tokOpen, tokGrid:
			if p.startsLine() && (p.lastValue != spread || p.before.kind == tokClose || p.before.kind == tokGrid) {
				p.breakOff("a list")
			} else if line := p.tok.line; p.element(l) {
				p.scope = outer
				p.builder.Reset(l.open.line)
				p.builder.Add(&p.row, line)
				p.rows(l.open)
				return
			}
			p.afterElement(mark, last)
			continue
		case tokKey:
			p.scope = outer
			p.record(l.open)
			return
		case tokClose:
			p.length = length
			p.leave()
			return
		case tokEnd:
			if p.IsJSON || plain && l.open.char != '(' { // prose leaves brackets open
				p.breakOff("a list")
			}
			return
		case tokString:
			p.quoted(false)
		case tokWord:
			if p.IsJSON && string(p.text) == "null" {
				p.addLack(p.tok.line, "null is not a grid", true, nil)
			}
		}
		p.afterElement(mark, last)
		p.next()
	}
}
