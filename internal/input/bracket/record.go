package bracket

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file reads a bracket that has keys. One record gives one item, and so one row. several.go has the exceptions.

// A key is the name of the field that is being read.
type key struct {
	name   string
	kind   keyed.Kind
	quoted bool // an unquoted one may be a program's variable, and demands nothing
	isOpen bool // its value may still come
}

// gridKind is its kind if it is a name for grids, and else Other.
func (k key) gridKind() keyed.Kind {
	if k.kind.IsLabel() {
		return keyed.Other
	}
	return k.kind
}

// A claim is how strongly the keys say that a field holds its record's grid. Beside a stronger one, a matrix is other data.
type claim byte

const (
	noClaim        claim = iota
	unnamedClaim         // it has a matrix
	innerClaim           // that lies under a usual key, such as maze, further in
	contestedClaim       // it has a usual key itself, or the key grid lies further in; neither yields to the other
	gridClaim            // it has the key grid
)

// An openRecord is a bracket with keys, whose items begin at mark.
type openRecord struct {
	keyed.Labels
	shape
	key   key
	mark  int
	line  int
	claim claim // of the fields whose items it has
	// hasAnswerColumn means that a list or an object stands where the answer should.
	hasAnswerColumn bool

	fields     []keptField
	fieldBytes int
	lostFields bool // not even their names could be kept
}

// record reads the rest of a bracket that has keys.
func (p *parser) record(open token) {
	r := &openRecord{mark: p.count(), line: open.line, shape: p.shapeAt(open)}
	if p.outermost == nil {
		p.outermost = r
		defer p.leaveOutermost()
	}
	p.holders++
	defer func() {
		p.holders--
		p.fieldBytes -= r.fieldBytes
	}()
	for !p.cut && p.tok.kind != tokClose && p.stopped == nil {
		switch t := p.tok; {
		case t.kind == tokEnd && open.char == '(':
			return
		case p.breaksRecord(r.key):
			p.breakOff("a record")
		case t.kind == tokKey:
			r.key = key{name: string(p.text), kind: p.kindOfKey(p.text), quoted: t.isQuoted(), isOpen: true}
			if p.rules.KeepFields != "" && (r.key.quoted || p.IsJSON) {
				p.keepField(r)
			} else {
				p.next()
			}
		case t.kind == tokComma:
			r.key = key{quoted: r.key.quoted}
			p.next()
		default:
			p.field(r)
			r.endValue()
		}
		p.relieveMap(r)
	}
	if p.cut {
		p.endCutRecord(r)
		return
	}
	if r.mayBeWhole && (r.lists > 0 || r.entries > 1) {
		p.unclosed = noPause // what it is depends on what follows, however late that comes
	}
	p.leave()
	p.endRecord(r)
	p.length = 0
}

// kindOfKey knows the usual names again inside the key that the user has named, which may hold records.
func (p *parser) kindOfKey(name []byte) keyed.Kind {
	kind := p.rules.KindOf(name)
	if kind == keyed.Other && p.rules.Key != "" && p.under == keyed.Grid {
		return keyed.Rules{}.KindOf(name)
	}
	return kind
}

// endValue leaves an unquoted key open, since a program may write several words after it.
func (r *openRecord) endValue() {
	if r.key.quoted {
		r.key = key{quoted: true}
	}
}

// breaksRecord reports whether the current token cannot be part of the record.
func (p *parser) breaksRecord(k key) bool {
	isJSON := k.quoted || p.IsJSON
	mayTakeGrid := k.isOpen && !k.kind.IsLabel()
	switch t := p.tok; {
	case t.kind == tokEnd || t.broken && isJSON:
		return true
	case p.startsLine() && (p.lastValue != spread || isJSON && !mayTakeGrid):
		return true
	default:
		return t.kind == tokOpen && t.char == '{' && !k.isOpen && p.IsJSON
	}
}

// field reads the value of one key, and reports whether the record has kept any item of it.
func (p *parser) field(r *openRecord) bool {
	first, k, mark := p.tok, r.key, p.count()
	isNull := first.kind == tokWord && (string(p.text) == "null" || string(p.text) == "None")
	mustBeGrid := k.quoted && (k.kind == keyed.Grid || k.kind == keyed.UsualGrid && isNull)
	// Once the grid has been found under its key, no other value can change anything.
	isSearched := r.claim < gridClaim || k.kind == keyed.Grid || r.lists > 0 || r.isCode

	outerScope, outerStart := p.scope, p.fieldStart
	p.scope, p.fieldStart, p.length = p.scopeOfField(r), mark, 0
	switch first.kind {
	case tokOpen, tokGrid:
		if isSearched {
			p.group()
		} else {
			p.skipValue()
		}
		if k.quoted && k.kind.IsAnswer() {
			r.Set(k.kind, []byte("[...]"))
			r.hasAnswerColumn = true
		}
	case tokString:
		r.Set(k.kind, p.text)
		if isSearched && k.kind != keyed.ID && (!k.kind.IsLabel() || p.rules.Symbols.HoldsBrackets(p.text)) {
			p.quoted(mustBeGrid)
		}
		p.next()
	default:
		if _, isInteger := rowpack.Integer(p.text); !isNull && (k.quoted || isInteger) {
			r.Set(k.kind, p.text)
		}
		p.next()
	}
	if mustBeGrid && p.count() == mark && p.err == nil {
		p.addNoRows(k, first.line)
	}
	if p.rules.Key != "" && p.under != keyed.Grid && !p.cut {
		p.drop(mark, func(it *item) bool { return it.doubt == stray })
	}
	p.scope, p.fieldStart = outerScope, outerStart
	return p.weigh(r, value{first: first, isNull: isNull, mark: mark})
}

func (p *parser) addNoRows(k key, line int) {
	name := "the grid's key"
	if k.kind == keyed.Grid {
		name = strconv.Quote(cmp.Or(p.rules.Key, "grid"))
	}
	advice := p.otherRows.Advice()
	p.add(&item{Found: rowpack.Found{IsLikeGrid: advice != ""}, line: line, fault: name + " holds no list of rows" + advice})
}

// A value is that of a field which has been read. Its items begin at mark.
type value struct {
	first  token
	isNull bool
	mark   int
}

func (p *parser) claimOf(k key, v value) claim {
	switch named := p.bestNamed(v.mark); {
	case p.count() == v.mark:
		return noClaim
	case k.kind == keyed.Grid:
		return gridClaim
	case k.kind == keyed.UsualGrid && !v.isNull, named == keyed.Grid:
		return contestedClaim
	case k.kind == keyed.UsualGrid, named == keyed.UsualGrid:
		return innerClaim
	}
	return unnamedClaim
}

// weigh keeps the items of the field that has just been read, or those of the fields before it, or both.
func (p *parser) weigh(r *openRecord, v value) (hasItems bool) {
	claim, held := p.claimOf(r.key, v), p.since(v.mark)
	isEntry := v.first.char == '{' || v.isNull
	for i := range held {
		it := &held[i]
		it.key, it.holder, it.named = r.key.name, len(r.fields)+1, max(it.named, r.key.gridKind())
		it.isEntry = isEntry && !it.isListed
	}
	if len(held) == 1 && held[0].fault == "" && !held[0].isListed && r.key.gridKind() == keyed.Other && v.first.kind != tokString {
		r.goodEntries++
	}
	switch {
	case p.cut:
		return claim != noClaim
	case claim < r.claim:
		p.dismiss(r, v.mark, p.count())
	case claim > r.claim:
		own := p.count() - v.mark
		p.dismiss(r, r.mark, v.mark)
		v.mark, r.claim, r.holding = p.count()-own, claim, holding{}
		for i := range r.fields {
			r.fields[i].hasItems = false
		}
	}
	hasItems = claim != noClaim && claim == r.claim
	if claim == noClaim && isEntry && r.mayBeMap {
		p.addAbsentEntry(r, v.first.line)
	}
	p.orphans = nil
	p.noteField(r, v, hasItems, isEntry)
	if hasItems && !r.mayBeMap && !r.isCode && r.lists == 0 {
		p.keepTwo(r.mark)
	}
	return hasItems
}

// dismiss drops the items between two marks, since another field has a stronger claim.
func (p *parser) dismiss(r *openRecord, from, to int) {
	if from < min(to, p.sent) {
		p.recall(r, from, min(to, p.sent))
	}
	held := p.since(from)
	for i := range held[:len(held)-len(p.since(to))] {
		// If the record turns out to be a map, this may be one of its entries.
		it := &held[i]
		it.isVoid = !r.mayBeMap || it.isListed || !it.isEntry && it.fault != ""
		it.doubt, it.isLack = tentative, true
	}
	p.drop(from, func(it *item) bool { return it.isVoid })
}

// endRecord follows the bracket that closes one.
func (p *parser) endRecord(r *openRecord) {
	next := p.tok.kind
	isLast := next != tokOpen && next != tokGrid && next != tokPause
	isWhole := r.mayBeWhole && (isLast || !r.mustBeAlone)
	switch {
	case r.isMap() && isWhole:
		p.endSeveral(r, true)
	case p.isListOfGrids(r, isWhole), r.isCode && r.entries+r.lists > 1 && !r.HasAnswer() && !r.HasID():
		p.endSeveral(r, false)
	case isWhole && p.IsJSON && !p.sawMatrix && r.claim <= unnamedClaim:
		// Such a file is likely one of settings or of keys, whose content must not be copied into a dataset.
		p.drop(r.mark, func(*item) bool { return true })
		p.add(&item{Found: rowpack.Found{IsOtherObject: true}, line: r.line, fault: "this object " + p.rules.NoGrid() + p.otherRows.Advice()})
	default:
		p.endOne(r, isWhole)
	}
}

// endOne leaves at most one item of a record, with its labels and its fields.
func (p *parser) endOne(r *openRecord, isWhole bool) {
	wasPassed := r.wasPassed
	if wasPassed {
		p.recall(r, r.mark, p.sent)
	}
	p.drop(r.mark, func(it *item) bool { return it.isLack || it.isVoid })
	if r.lists > 0 && !wasPassed {
		p.keepBest(r.mark)
	}
	p.keepTwo(r.mark)
	held := p.since(r.mark)
	if len(held) > 1 || len(held) == 1 && wasPassed {
		p.replaceBySeveral(r)
		held = p.since(r.mark)
	}
	if len(held) == 0 {
		p.orphans = p.fieldsAround(r, nil)
		return
	}
	it := &held[0]
	it.Fields = p.fieldsAround(r, it)
	labelFault := r.Apply(&it.Found)
	if r.lostFields {
		labelFault = "the record has so many fields that even their names are over the limit of 64 MB"
	}
	hasColumnOfGrids := it.isSeveral && isWhole && (r.isByColumns() || it.isEntry)
	failsByItsAnswers := it.fault == "" && labelFault != "" && r.hasAnswerColumn
	if hasColumnOfGrids || failsByItsAnswers {
		it.fault = cmp.Or(it.fault, labelFault) + byColumns
	}
	it.fault, it.labelled, it.doubt, it.isListed = cmp.Or(it.fault, labelFault), true, certain, false
	p.addRecalled(r)
}

const byColumns = `; if it is a table by columns, write it by records, as with to_json(orient="records", lines=True)`

// replaceBySeveral makes one invalid item of a record's matrices.
func (p *parser) replaceBySeveral(r *openRecord) {
	one := item{line: r.line, named: p.bestNamed(r.mark), isSeveral: true}
	var keys []string
	for _, it := range p.since(r.mark) {
		keys = append(keys, it.key)
		one.IsLikeGrid = one.IsLikeGrid || it.IsLikeGrid || it.fault == ""
	}
	keys = slices.Compact(keys)
	one.fault = keyed.Several(keys...)
	if r.hasLongList && len(keys) == 1 && p.rules.Key == "" && !r.isByColumns() && !r.HasAnswer() {
		one.fault += ", or name that list with --key"
	}
	p.drop(r.mark, func(*item) bool { return true })
	p.add(&one)
}

// endCutRecord ends one that broke off. Its last item says so, unless a limit has ended the whole text.
func (p *parser) endCutRecord(r *openRecord) {
	held := p.since(r.mark)
	for i := range held {
		it := &held[i]
		// What began on a later line may be the next record, which the break has swallowed.
		isOtherRecord := r.mayBeWhole && it.labelled && (it.line > r.line || r.entries > 1)
		isOwnRow := it.isListed || r.isCode || isOtherRecord
		isBreak := i == len(held)-1 && it.doubt == stray
		it.isVoid = !isBreak && (!isOwnRow || it.isLack && !it.isListed)
	}
	p.drop(r.mark, func(it *item) bool { return it.isVoid })
	if held = p.since(r.mark); len(held) == 1 && p.sent <= r.mark && held[0].doubt == stray {
		r.Apply(&held[0].Found)
		held[0].Fields, held[0].labelled = p.fieldsAround(r, nil), true
	} else {
		p.share(r, false)
	}
}
