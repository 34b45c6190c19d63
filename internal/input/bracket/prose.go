package bracket

import (
	"bytes"
	"fmt"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/input/table"
)

// This file reads what stands outside brackets, and inside strings.

// answerLabel returns the kind of answer that the current token announces, or Other.
func (p *parser) answerLabel() keyed.Kind {
	isLabel := p.tok.kind == tokKey || p.tok.kind == tokWord && p.tok.first && !p.IsJSON
	if kind := p.rules.KindOf(bytes.Trim(p.text, "*")); isLabel && kind.IsAnswer() {
		return kind
	}
	return keyed.Other
}

// answer takes "Output: 11", as on the problem's page, for the grid before it.
func (p *parser) answer(kind keyed.Kind) {
	hasColon := p.tok.kind == tokKey
	for p.next(); p.tok.kind == tokWord && len(bytes.Trim(p.text, "*")) == 0; {
		p.next() // Markdown's bold
	}
	n, ok := keyed.ProseAnswer(p.text)
	switch last := p.last(); {
	case !ok || p.tok.kind != tokWord || !hasColon && !p.tok.first:
	case last == nil && p.paused:
		p.addStray(p.tok.line, "this output came too late for its grid, which has had its row")
	case kind != keyed.Output && !p.IsJSON && (p.count() == 0 || p.answersLead):
		p.answersLead = true
		p.addStray(p.tok.line, "an answer stands above its grid: put it below, or in one record with the grid")
	case last != nil && (!last.labelled || last.answerKind != keyed.Other && kind > last.answerKind):
		last.Expected, last.labelled, last.answerKind = &n, true, kind
	}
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
	case p.IsJSON && p.tok.first && !isNumber && p.tok.char != '`':
		p.addStray(p.tok.line, fmt.Sprintf("%q is not a grid", rowpack.Excerpt(p.text)))
	}
}

// HoldsGrid reports whether a string has what looks like a grid, in brackets or as lines.
func HoldsGrid(text []byte, symbols *rowpack.Symbols) bool {
	return symbols.HoldsBrackets(text) || bytes.ContainsAny(text, "\r\n") && table.HasRows(text, 2, symbols)
}

// quoted reads the grids inside the current string, and reports whether it had any.
func (p *parser) quoted(mustBeGrid bool) bool {
	mark, text := p.count(), p.text
	if rowpack.IsHTML(text) {
		text = rowpack.FromHTML(text)
	}
	symbols := p.rules.Symbols
	switch isBracketed, hasDrawing := table.IsBracketed(text, symbols); {
	case isBracketed:
		p.quotedBrackets(text, Form{HasDrawing: hasDrawing}, p.tok.line)
	case mustBeGrid || HoldsGrid(text, symbols) || p.expectsCells && bytes.ContainsAny(text, "\r\n"):
		p.quotedTable(text, p.tok.line)
	case bytes.ContainsAny(text, "\r\n["):
		p.otherRows.Add(text)
	}
	return p.count() > mark
}

func (p *parser) quotedBrackets(text []byte, form Form, line int) {
	rules := keyed.Rules{Key: p.rules.Key, Symbols: p.rules.Symbols, OnComment: p.rules.OnComment}
	inner := newParser(blockReader{in: bytes.NewReader(text), size: blockSize}, rules, form, p.queue)
	inner.scope = p.scope
	inner.mayExpand = false
	// A string counts as many levels of nesting, since each level holds its own copy of it.
	inner.depth = p.depth + maxDepth/4
	if inner.depth > maxDepth {
		p.add(&item{line: line, fault: "strings nest too deep, over the limit"})
		return
	}
	outer := p.quotedAt
	if outer == 0 {
		p.quotedAt = line
	}
	inner.top()
	p.quotedAt = outer
	if inner.err != nil { // memory cannot fail, so it is a limit
		p.add(&item{line: line, fault: "in a string: " + rowpack.Contained(inner.err).Error()})
	}
}

func (p *parser) quotedTable(text []byte, line int) {
	mark := p.count()
	add := func(found rowpack.Found) error {
		var fault string
		if found.Err != nil {
			fault = "in a string: " + found.Err.Error()
		}
		last := p.count()
		p.addMatrix(&found, line, fault)
		p.afterElement(mark, last)
		return p.stopped
	}
	if err := table.Read(bytes.NewReader(text), keyed.Rules{Symbols: p.rules.Symbols}, add); err != nil && p.stopped == nil {
		_ = add(rowpack.Found{Err: err}) // the queue keeps its own error
	}
}
