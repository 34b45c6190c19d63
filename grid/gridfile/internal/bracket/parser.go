// Package bracket reads grids that are written in brackets: JSON, and the literals of
// the usual languages.
package bracket

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"runtime"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

const maxDepth = 64

// A parser finds grids in nested brackets. A bracket is a row if it holds only
// cells, a grid if it begins with a row, a record if it has keys, and else a list.
type parser struct {
	lexer
	*queue
	// strict is for JSON, where a value without a grid is a fault. Prose and
	// source code are full of other brackets, which are passed over.
	strict bool
	named  bool // inside the value of a "grid" key

	row     rowpack.Row
	builder rowpack.Builder
	form    rowpack.Form
	fields  rowpack.Fields

	valueLine int  // where the current top-level value began
	oneALine  bool // the top-level value before it filled one line
	wholeLine bool // it was whole too, and nothing has followed it
	paused    bool // a record has been passed on early, because a stream fell silent
	cut       bool // the current top-level value broke off; every level returns
	lost      int  // brackets that were open at a fault, whose closers may yet come
}

// Read reads the grids of a bracketed text, on all cores. If strict, the text is JSON.
func Read(in io.Reader, ready rowpack.Ready, strict bool, out rowpack.Sink) error {
	if !strict {
		ready = nil // in prose, a grid's answer may stand on any later line
	}
	blocks := blockReader{in: in, ready: ready, size: blockSize, depth: min(2*runtime.GOMAXPROCS(0), 16) - 1}
	return newParser(blocks, strict, out).run()
}

func newParser(blocks blockReader, strict bool, out rowpack.Sink) *parser {
	return &parser{lexer: newLexer(blocks), queue: &queue{out: out}, strict: strict}
}

func (p *parser) run() error {
	p.top()
	// The last line may have been the one that held the cut.
	if p.tok.kind == tokEnd && p.err == nil && p.cutAt != math.MaxInt64 {
		*p.overran = true
	}
	if err := p.flush(0); err != nil {
		return err
	}
	return p.err
}

// top reads values up to the end of the input, or of the range.
func (p *parser) top() {
	defer p.release()
	for p.next(); p.tok.kind != tokEnd && p.stopped == nil; {
		switch t := p.tok; t.kind {
		case tokOpen, tokGrid:
			if p.strict && p.wholeLine && t.margin {
				// Between two lines of JSON Lines, nothing is carried over. That is what proves a cut.
				p.lost = 0
				if p.flush(0) != nil || t.atCut {
					return
				}
			}
			p.value()
			continue
		case tokPause:
			p.paused = true
			_ = p.flush(0) // the error stays in p.stopped
			p.tok = p.before
			p.next()
			continue
		}
		p.wholeLine = false
		switch t := p.tok; t.kind {
		case tokClose:
			if p.lost > 0 {
				p.lost--
			} else if t.char != ')' {
				p.addStray(t.line, fmt.Sprintf("%q closes nothing", t.char))
			}
		case tokKey:
			if bytes.EqualFold(bytes.Trim(p.text, "*"), []byte("output")) {
				p.output()
				continue
			}
			p.strayText()
		case tokString:
			if !p.quoted() {
				p.strayText()
			}
		case tokWord:
			p.strayText()
		}
		p.next()
	}
}

// value reads one top-level value.
func (p *parser) value() {
	open := p.tok
	p.valueLine, p.unclosed = open.line, noPause
	if open.margin && !p.unread && open.kind == tokOpen {
		p.unclosed = 1
	} else if open.margin && !p.unread {
		p.unclosed = 0
	}
	p.element(nil)
	p.oneALine = open.margin && p.before.line == open.line && p.tok.first
	p.wholeLine = p.oneALine && !p.cut
	p.cut = false
}

// strayText reports a line of JSON that is not JSON, and a row of bare cells in
// any text. A lone number, such as a grid's answer, and a code fence may pass.
func (p *parser) strayText() {
	if p.lost > 0 {
		return
	}
	isCell := p.tok.kind == tokWord && len(p.text) == 1 && rowpack.IsBit(p.text[0])
	_, isNumber := rowpack.Integer(p.text)
	switch {
	case isCell && p.before.kind == tokWord && p.before.first && !p.tok.first && rowpack.IsBit(p.before.char):
		p.addStray(p.tok.line, "these cells are outside any bracket")
	case p.strict && p.tok.first && !isNumber && p.tok.char != '`':
		p.addStray(p.tok.line, fmt.Sprintf("%q is not a grid", rowpack.Excerpt(p.text)))
	}
}

// element reads a bracket at the top level or, with parent set, in a list. It
// returns true, and leaves p.row to the caller, if that is the first row of a grid.
func (p *parser) element(parent *list) bool {
	open, joined, mark := p.tok, p.before.kind == tokComma || !p.tok.first, p.count()
	isRow := p.group()
	cells := isRow && (p.row.Plausible() || p.named)
	switch {
	case p.cut || p.count() > mark:
	case cells && parent != nil && parent.fresh && (open.char != '(' || parent.open.char != '{'):
		return true
	case cells && joined && open.char != '(' && p.spoil(open.line, p.row.Cells):
	case cells && open.char != '(' && p.row.Cells > 1 && (parent == nil && (p.strict || open.first) || parent != nil && parent.rows > 0):
		p.addStray(open.line, "a row is not part of a grid")
	case p.strict && p.lost == 0:
		p.add(item{line: open.line, fault: "this value holds no grid", named: p.named, tentative: parent != nil})
	}
	if cells && parent != nil {
		parent.rows++
	}
	return false
}

// group reads one bracket. It returns true for a row, which is then in p.row.
func (p *parser) group() bool {
	open := p.tok
	if open.kind == tokGrid {
		p.add(item{Found: rowpack.Found{Grid: p.grid}, line: open.line, named: p.named})
		p.next()
		return false
	}
	p.depth++
	if p.depth > maxDepth {
		p.fail(fmt.Sprintf("brackets nest deeper than %d, over the limit", maxDepth))
	}
	defer func() { p.depth-- }()
	p.next()
	onlyNames := p.cells(true)
	switch {
	case p.tok.kind == tokClose:
		p.closeRow(open)
		return true
	case p.tok.kind == tokKey:
		p.record(open)
	case p.tok.kind == tokString && !p.tok.broken && p.isRowString():
		p.builder.Reset(open.line)
		if p.row.Cells > 0 {
			p.builder.Fail(open.line, "the first rows are not strings of cells")
		}
		p.rows(open)
	case p.row.Good() > 0 && (p.tok.kind == tokEnd || p.startsLine()):
		p.breakOff("a grid")
	default:
		p.list(&list{open: open, fresh: onlyNames})
	}
	return false
}

type list struct {
	open  token
	fresh bool // nothing but a type name has come yet
	rows  int
}

func (p *parser) list(l *list) {
	mark, plain := p.count(), l.fresh
	defer p.settle(mark)
	for ; !p.cut && p.stopped == nil; l.fresh = false {
		switch p.tok.kind {
		case tokOpen, tokGrid:
			if p.startsLine() && (p.oneALine || p.before.kind == tokClose || p.before.kind == tokGrid) {
				p.breakOff("a list")
			} else if line := p.tok.line; p.element(l) {
				p.builder.Reset(l.open.line)
				p.builder.Add(&p.row, line)
				p.rows(l.open)
				return
			}
			continue
		case tokKey:
			p.record(l.open)
			return
		case tokClose:
			p.next()
			return
		case tokEnd:
			if p.strict || plain && l.open.char != '(' { // prose leaves brackets open
				p.breakOff("a list")
			}
			return
		case tokString:
			p.quoted()
		case tokWord:
			if p.strict && string(p.text) == "null" {
				p.add(item{line: p.tok.line, fault: "null is not a grid", named: p.named, tentative: true})
			}
		}
		p.next()
	}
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
