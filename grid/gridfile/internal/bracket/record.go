package bracket

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/grid/gridfile/internal/table"
)

const maxID = 1024

// labels are what a record says about its grid.
type labels struct {
	id               string
	expected, output *int
	fault            string
}

// set takes one field. Keys other than these three are the user's own.
func (l *labels) set(key string, value []byte) {
	switch n, ok := rowpack.Integer(value); {
	case key == "id" && len(value) > maxID:
		l.fault = fmt.Sprintf("the id is longer than %d bytes", maxID)
	case key == "id":
		l.id = string(value)
	case key == "expected" && ok:
		l.expected = new(n)
	case key == "expected" && len(value) > 0:
		l.fault = fmt.Sprintf("expected is %q, not an integer", rowpack.Excerpt(value))
	case key == "output" && ok:
		l.output = new(n)
	}
}

// apply labels an item, unless a record closer to it already has.
func (l *labels) apply(it *item) {
	if it.ID == "" {
		it.ID = l.id
	}
	for _, n := range []*int{l.expected, l.output} {
		if it.Expected == nil {
			it.Expected = n
		}
	}
	if it.fault == "" {
		it.fault = l.fault
	}
}

// knownKey returns the key in lower case if it means something to us, else "?".
func knownKey(text []byte) string {
	for _, key := range [...]string{"grid", "id", "expected", "output"} {
		if len(text) == len(key) && strings.EqualFold(string(text), key) {
			return key
		}
	}
	return "?"
}

// record reads the rest of a bracket that has keys. Under a "grid" key there must
// be a grid, and beside one, other matrices are not grids. A record's labels go
// to its grid if it holds exactly one, at any depth.
func (p *parser) record(open token) {
	var (
		l       labels
		key     string // empty between fields
		quoted  bool   // unquoted keys may be a program's variables, and bind nothing
		hasGrid bool
		mark    = p.count()
	)
	p.records++
	for !p.cut && p.tok.kind != tokClose && p.stopped == nil {
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(':
			p.records--
			return
		case t.kind == tokEnd, t.broken && (quoted || p.strict),
			p.startsLine() && (p.oneALine || key != "grid" && key != "?" && (quoted || p.strict)),
			t.kind == tokOpen && t.char == '{' && key == "" && p.strict:
			p.dropUnlabelled(mark)
			p.breakOff("a record")
		case t.kind == tokKey:
			key, quoted = knownKey(p.text), t.char == '"' || t.char == '\''
			if key == "grid" && quoted && !hasGrid {
				hasGrid = true
				p.drop(mark, func(it item) bool { return !it.named })
				p.muted++
			}
			p.next()
		case t.kind == tokComma:
			key = ""
			p.next()
		default:
			p.field(key, quoted, &l)
			if quoted {
				key = ""
			}
		}
	}
	p.records--
	if hasGrid {
		p.muted--
	}
	if slices.ContainsFunc(p.since(mark), func(it item) bool { return it.named }) {
		p.drop(mark, func(it item) bool { return !it.named && it.fault != "" })
	}
	if held := p.since(mark); len(held) == 1 && p.count() == mark+1 && (!p.cut || held[0].stray) {
		l.apply(&held[0])
		held[0].labelled = true
	}
	if !p.cut {
		p.next()
	}
}

// field reads the value of one key.
func (p *parser) field(key string, quoted bool, l *labels) {
	t, mark, outer := p.tok, p.count(), p.named
	p.named = outer || key == "grid" && quoted
	switch t.kind {
	case tokOpen, tokGrid:
		p.group()
		if key == "expected" && quoted && p.count() == mark {
			l.fault = "expected is not an integer"
		}
	case tokString:
		l.set(key, p.text)
		if key == "grid" && quoted && !rowpack.HoldsBrackets(p.text) {
			p.quotedTable(p.text, t.line)
		} else if key != "id" {
			p.quoted()
		}
		p.next()
	default:
		_, isInteger := rowpack.Integer(p.text)
		if text := string(p.text); text != "null" && text != "None" && (quoted || isInteger) {
			l.set(key, p.text)
		}
		p.next()
	}
	if key == "grid" && quoted && p.count() == mark && p.err == nil {
		p.add(item{line: t.line, fault: `"grid" holds no list of rows`, named: true})
	}
	p.named = outer
}

// output takes "Output: 11", as on the problem's page, for the grid before it.
func (p *parser) output() {
	for p.next(); p.tok.kind == tokWord && p.tok.char == '*'; {
		p.next() // Markdown's bold
	}
	n, ok := rowpack.Integer(bytes.Trim(p.text, "`"))
	switch last := p.last(); {
	case !ok || p.tok.kind != tokWord:
	case last == nil && p.paused:
		p.addStray(p.tok.line, "this output came too late for its grid, which has had its row")
	case last != nil && !last.labelled:
		last.Expected, last.labelled = &n, true
	}
}

// quoted reads the grids inside the current string, and reports whether it had any.
func (p *parser) quoted() bool {
	mark := p.count()
	if rowpack.HoldsBrackets(p.text) {
		p.quotedBrackets(p.text, p.tok.line)
	}
	return p.count() > mark
}

func (p *parser) quotedBrackets(text []byte, line int) {
	inner := parser{lexer: newLexer(blockReader{in: bytes.NewReader(text), size: blockSize}), queue: p.queue, named: p.named}
	// A string weighs as many brackets, since each level holds its own copy of it.
	inner.depth = p.depth + maxDepth/4
	if inner.depth > maxDepth {
		p.fail("strings nest too deep, over the limit")
		return
	}
	outer := p.quotedAt
	if outer == 0 {
		p.quotedAt = line
	}
	inner.top()
	p.quotedAt = outer
	if inner.err != nil && p.err == nil {
		p.err = fmt.Errorf("line %d: in a string: %w", line, inner.err)
	}
}

func (p *parser) quotedTable(text []byte, line int) {
	add := func(rec rowpack.Found) error {
		it := item{Found: rowpack.Found{Grid: rec.Grid}, line: line, named: true}
		if rec.Err != nil {
			it.fault = "in a string: " + rec.Err.Error()
		}
		p.add(it)
		return p.stopped
	}
	if err := table.Read(bytes.NewReader(text), add); err != nil && p.stopped == nil {
		_ = add(rowpack.Found{Err: err}) // the queue keeps its own error
	}
}
