package bracket

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/grid/gridfile/internal/keyed"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// A key is the name of the field that is being read.
type key struct {
	kind   keyed.Kind
	quoted bool // an unquoted one may be a program's variable, and demands nothing
	isOpen bool // its value may still come
}

func (k key) rank() rank {
	switch k.kind {
	case keyed.Grid:
		return underGridKey
	case keyed.UsualGrid:
		return underUsualKey
	}
	return anyMatrix
}

// An openRecord is a bracket with keys, whose items begin at mark.
type openRecord struct {
	keyed.Labels
	key  key
	mark int
	// hasAnswerColumn means that a list or an object stands where the answer should.
	hasAnswerColumn bool

	fields     []keptField
	fieldBytes int
}

// record reads the rest of a bracket that has keys. Beside a key that holds a grid, other
// matrices are not grids. A record's labels go to its grid if it holds exactly one, at any depth.
func (p *parser) record(open token) {
	r, outerFloor := openRecord{mark: p.count()}, p.floor
	p.records++
	p.holders++
	defer func() {
		p.records--
		p.holders--
		p.floor = outerFloor
		p.fieldBytes -= r.fieldBytes
	}()
	for !p.cut && p.tok.kind != tokClose && p.stopped == nil {
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(':
			return
		case p.breaksRecord(r.key):
			p.dropUnlabelled(r.mark)
			p.breakOff("a record")
		case t.kind == tokKey:
			r.key = key{kind: p.rules.KindOf(p.text), quoted: t.char == '"' || t.char == '\'', isOpen: true}
			if p.rules.KeepFields != "" && (r.key.quoted || p.strict) {
				p.keepField(&r)
			} else {
				p.next()
			}
		case t.kind == tokComma:
			r.key = key{quoted: r.key.quoted}
			p.next()
		default:
			p.field(&r)
			r.endValue()
		}
	}
	p.label(&r, open.line)
	if p.rules.KeepFields != "" {
		p.handOutFields(&r)
	}
	if !p.cut {
		p.leave()
	}
}

// endValue leaves an unquoted key open, since a program may write several words after it.
func (r *openRecord) endValue() {
	if r.key.quoted {
		r.key = key{quoted: true}
	}
}

// breaksRecord reports whether the current token cannot be part of the record.
func (p *parser) breaksRecord(k key) bool {
	isJSON := k.quoted || p.strict
	switch t := p.tok; {
	case t.kind == tokEnd || t.broken && isJSON:
		return true
	case p.startsLine() && (p.lastValue != spread || isJSON && (!k.isOpen || k.kind.IsLabel())):
		return true
	default:
		return t.kind == tokOpen && t.char == '{' && !k.isOpen && p.strict
	}
}

// field reads the value of one key.
func (p *parser) field(r *openRecord) {
	t, k, mark, outer := p.tok, r.key, p.count(), p.scope
	p.rank = max(p.rank, k.rank())
	p.expectsCells = p.expectsCells || k.quoted && k.rank() > anyMatrix
	defer func() { p.scope = outer }()
	isNull := t.kind == tokWord && (string(p.text) == "null" || string(p.text) == "None")
	mustBeGrid := k.quoted && (k.kind == keyed.Grid || k.kind == keyed.UsualGrid && isNull)
	if mustBeGrid {
		p.raiseFloor(r.mark, k.rank())
		mark = p.count()
	}

	switch t.kind {
	case tokOpen, tokGrid:
		p.group()
		if k.quoted && p.count() == mark && k.kind.IsAnswer() {
			r.Set(k.kind, []byte("[...]"))
			r.hasAnswerColumn = true
		}
	case tokString:
		r.Set(k.kind, p.text)
		if k.kind != keyed.ID && (!k.kind.IsLabel() || p.rules.Symbols.HoldsBrackets(p.text)) {
			p.quoted(mustBeGrid)
		}
		p.next()
	default:
		if _, isInteger := rowpack.Integer(p.text); !isNull && (k.quoted || isInteger) {
			r.Set(k.kind, p.text)
		}
		p.next()
	}

	switch {
	case p.count() > mark && k.rank() > anyMatrix:
		p.raiseFloor(r.mark, k.rank())
	case mustBeGrid && p.err == nil:
		name := "the grid's key"
		if k.kind == keyed.Grid {
			name = strconv.Quote(cmp.Or(p.rules.Key, "grid"))
		}
		p.add(item{line: t.line, fault: name + " holds no list of rows" + p.otherRows.Advice(), rank: p.rank})
	}
}

const byColumns = `; if it is a table by columns, write it by records, as with to_json(orient="records", lines=True)`

// label ends a record.
func (p *parser) label(r *openRecord, line int) {
	best := anyText
	for _, it := range p.since(r.mark) {
		best = max(best, it.rank)
	}
	p.drop(r.mark, func(it item) bool {
		return it.rank == anyText && best > anyText && !it.labelled || it.rank < underUsualKey && best >= underUsualKey && it.fault != ""
	})

	held, count := p.since(r.mark), p.count()-r.mark
	hasAnswer := r.HasAnswer() || r.hasAnswerColumn && best >= underUsualKey
	if count > 1 && !p.cut && hasAnswer && slices.ContainsFunc(held, func(it item) bool { return it.Expected == nil }) {
		// Grids that have records of their own keep their rows.
		if slices.ContainsFunc(held, func(it item) bool { return !it.labelled }) {
			p.drop(r.mark, func(item) bool { return true })
		}
		fault := keyed.Several(count)
		if r.hasAnswerColumn {
			fault = "the record has several grids and several answers" + byColumns
		}
		p.add(item{line: line, fault: fault, rank: max(best, anyMatrix)})
		held, count = p.since(p.count()-1), 1
	}
	if len(held) == 1 && count == 1 && (!p.cut || held[0].doubt == stray) {
		it := &held[0]
		if fault := r.Apply(&it.Found); it.fault == "" && fault != "" && r.hasAnswerColumn {
			it.fault = fault + byColumns
		} else if it.fault == "" {
			it.fault = fault
		}
		it.labelled = true
	}
}
