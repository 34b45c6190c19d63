package bracket

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file has the objects that give several rows. A file's one object may hold lists of grids or of records, at any
// depth, or be a map from names to those. So may an object that a program assigns. In any record, the user may name a list.

// A shape is what has been seen of a record that may give several rows.
type shape struct {
	mayBeWhole  bool // it lies in no other record or list, and is no line of JSON Lines after the first
	mustBeAlone bool // and it is whole only if no other value follows it
	mayBeMap    bool
	mayHoldList bool // it is, or lies in, an object that may be whole
	isCode      bool // its keys have no quotes, so it may as well be a block of a program

	holding
	hasLabel    bool
	fieldCount  int
	goodEntries int // fields that are one valid grid, or a record of one, whatever their claims
	// lengths counts its lists by their lengths.
	lengths map[int]int
	// isRecalled means that rows have gone out for matrices which have turned out to be no grids.
	isRecalled bool
}

// A holding is what the fields of a record's strongest claim hold.
type holding struct {
	entries, lists int  // fields with a matrix or a record, and with a list of rows to be
	hasBareEntry   bool // that is no record
	texts          int  // entries that are strings
	isNoMap        bool // some entry has a key for grids, or several matrices
	hasLongList    bool // some field is a list with several matrices
	hasNamedList   bool // by the user
	bareLength     int  // of a list of grids that have no records
	wasPassed      bool // some of their items have left the queue
	blanks         int  // other fields that would be entries of a map
}

// shapeAt is for a record whose first key is the current token.
func (p *parser) shapeAt(open token) shape {
	s := shape{isCode: !p.IsJSON && !p.tok.isQuoted(), mustBeAlone: p.IsJSON || open.margin}
	s.mayBeWhole = !p.inRecord && !p.inList && !s.isCode && (p.values == 1 || !s.mustBeAlone)
	s.mayBeMap = s.mayBeWhole && !p.IsLines
	s.mayHoldList = s.mayBeWhole || p.mayExpand && !p.inList
	return s
}

// scopeOfField is that of the value of a record's current key.
func (p *parser) scopeOfField(r *openRecord) scope {
	s, k := p.scope, r.key
	s.under = max(s.under, k.gridKind())
	s.expectsCells = s.expectsCells || k.quoted && k.gridKind() != keyed.Other
	s.hasKeys = true
	if r.isCode {
		return s
	}
	s.inRecord, s.inList, s.expands = true, false, false
	s.mayExpand = r.mayHoldList || p.rules.Key != "" && k.kind == keyed.Grid && p.under != keyed.Grid
	if s.mayExpand {
		s.path = strings.TrimPrefix(s.path+"."+k.name, ".")
	}
	return s
}

// noteField adds a field to the record's shape. hasItems means that the record has kept some of it.
func (p *parser) noteField(r *openRecord, v value, hasItems, isEntry bool) {
	r.fieldCount++
	r.hasLabel = r.hasLabel || r.key.kind.IsLabel()
	if v.first.char == '[' && p.length > 1 && (r.mayHoldList || p.rules.Key != "") {
		if r.lengths == nil {
			r.lengths = map[int]int{}
		}
		r.lengths[p.length]++
	}
	if !hasItems {
		if isEntry {
			r.blanks++
		}
		return
	}
	held := p.since(v.mark)
	r.wasPassed = r.wasPassed || p.sent > v.mark
	r.hasLongList = r.hasLongList || v.first.char == '[' && p.count() > v.mark+1
	if len(held) > 0 && !held[0].isListed {
		r.entries += len(held)
		r.hasBareEntry = r.hasBareEntry || !isEntry
		if v.first.kind == tokString {
			r.texts++
		}
		r.isNoMap = r.isNoMap || len(held) > 1 || r.key.gridKind() != keyed.Other
		return
	}
	r.lists++
	r.hasNamedList = r.hasNamedList || p.rules.Key != "" && slices.ContainsFunc(held, func(it item) bool { return it.named == keyed.Grid })
	if v.first.char == '[' && !slices.ContainsFunc(held, func(it item) bool { return it.labelled }) {
		r.bareLength = p.length
	}
}

// addAbsentEntry is for an object or a null without a grid. That is a fault only if the record around it is a map.
func (p *parser) addAbsentEntry(r *openRecord, line int) {
	p.add(&item{
		Found: rowpack.Found{Fields: p.orphans}, line: line, fault: "this value " + p.rules.NoGrid(),
		doubt: tentative, isLack: true, isEntry: true, key: r.key.name, holder: len(r.fields) + 1,
	})
}

// isMap holds for names with a grid or a record each. Bare matrices beside other fields are those of one record.
func (s *shape) isMap() bool {
	hasOnlyEntries := s.entries+s.blanks == s.fieldCount
	isUniform := s.lists == 0 && (s.texts == 0 || s.texts == s.entries) // a prompt beside a matrix is a record
	hasEntries := s.entries > 1 && isUniform && !s.isNoMap && (hasOnlyEntries || !s.hasBareEntry)
	return s.mayBeMap && !s.hasLabel && (hasEntries || s.hasOnlyGrids())
}

func (s *shape) hasOnlyGrids() bool { return s.goodEntries > 1 && s.goodEntries == s.fieldCount }

// givesRow reports whether an item of a record that gives several rows is one of them.
func (s *shape) givesRow(it *item, isMap bool) bool {
	return !it.isLack || it.isListed || isMap && (it.isEntry || s.hasOnlyGrids())
}

// isByColumns holds if another list is as long as one of grids, and so may have a value for each.
func (s *shape) isByColumns() bool { return s.lengths[s.bareLength] > 1 }

// isListOfGrids reports whether a record only stands around lists, whose items are the rows.
func (p *parser) isListOfGrids(r *openRecord, isWhole bool) bool {
	isAllowed := isWhole || r.mayHoldList && !r.mayBeWhole || r.hasNamedList // for an inner record, the outermost decides again
	if !isAllowed || r.lists == 0 || r.entries > 0 || r.isByColumns() {
		return false
	}
	grids, hasRecord, lacksAnswer := 0, false, false
	for _, it := range p.since(r.mark) {
		if !it.isLack && !it.isVoid {
			grids++
			hasRecord = hasRecord || it.labelled && it.named != keyed.Other
			lacksAnswer = lacksAnswer || it.Expected == nil
		}
	}
	hasAnswer := r.HasAnswer() || r.hasAnswerColumn && r.claim > unnamedClaim
	if hasAnswer && lacksAnswer { // it fits no one grid
		return false
	}
	return grids > 1 || hasRecord || r.wasPassed
}

// endSeveral makes a row of each item of a record.
func (p *parser) endSeveral(r *openRecord, isMap bool) {
	p.drop(r.mark, func(it *item) bool { return !r.givesRow(it, isMap) })
	p.share(r, isMap)
	p.addRecalled(r)
}

// A share is what a record gives to each of some items.
type share struct {
	from, to int // their numbers
	fields   []field.Field
	isVoid   bool // they are dropped instead
}

// keyName is that of the field that says under which key an item stood, and sharedPrefix sets a record's fields apart from its items'.
const keyName, sharedPrefix = "key", "outer_"

// share gives a record's other fields to each of its items.
func (p *parser) share(r *openRecord, isMap bool) {
	held := p.since(r.mark)
	if isMap {
		nameEntries(held, p.rules.KeepFields != "")
	}
	if p.rules.KeepFields == "" {
		return
	}
	p.noteNames(held)
	s := share{from: r.mark, to: p.sent}
	isHolder := holdersOf(held)
	for i, f := range r.fields {
		if isHolder[i+1] || f.hasItems {
			continue
		}
		if p.itemNames[strings.ToLower(f.Name)] {
			f.Name = sharedPrefix + f.Name
		}
		s.fields = append(s.fields, f.Field)
	}
	if r.lostFields {
		s.fields = append(s.fields, field.Field{Name: "...", Fault: field.RecordTooLong})
	}
	for i := range held {
		held[i].take(s.fields)
	}
	if s.from < s.to && p.spool != nil {
		p.spool.shares = append(p.spool.shares, s)
	}
}

func holdersOf(items []item) map[int]bool {
	isHolder := map[int]bool{}
	for _, it := range items {
		isHolder[it.holder] = isHolder[it.holder] || !it.isVoid
	}
	return isHolder
}

// take adds some fields to an item's own.
func (it *item) take(fields []field.Field) {
	switch {
	case len(fields) == 0:
	case it.Fields == nil:
		it.Fields = append(it.LabelFields(), fields...)
	default:
		it.Fields = slices.Concat(it.Fields, fields)
	}
}

// noteNames notes those of some items' fields, and of their lists.
func (q *queue) noteNames(items []item) {
	const most = 10_000
	if q.itemNames == nil {
		q.itemNames = map[string]bool{}
	}
	for _, it := range items {
		for _, f := range it.Fields {
			if len(q.itemNames) < most {
				q.itemNames[strings.ToLower(f.Name)] = true
			}
		}
		if it.isListed && !it.isVoid {
			q.firstPath = cmp.Or(q.firstPath, it.path)
			q.hasSeveralPaths = q.hasSeveralPaths || it.path != q.firstPath
		}
	}
}

// nameEntries gives the entries of a map their names as ids. One that has an id of its own gets the name as a field.
func nameEntries(entries []item, keepsFields bool) {
	for i := range entries {
		it := &entries[i]
		if it.doubt == stray {
			continue
		}
		it.doubt, it.isLack = certain, false
		name := field.Text(keyName, it.key)
		if it.ID == "" {
			var labels keyed.Labels
			labels.Set(keyed.ID, []byte(it.key))
			it.fault, name.Name = cmp.Or(it.fault, labels.Apply(&it.Found)), "id"
		} else if it.ID == it.key {
			continue
		}
		if keepsFields && (it.Fields != nil || name.Name == keyName) {
			it.Fields = slices.Insert(slices.Clip(it.Fields), 0, name)
		}
	}
}

// afterElement keeps the items of a list, or of a text, from taking ever more memory.
// They begin at mark, and those of its latest element at last.
func (p *parser) afterElement(mark, last int) {
	if p.expands && p.inRecord {
		held := p.since(last)
		for i := range held {
			held[i].isListed, held[i].path = true, cmp.Or(held[i].path, p.path)
		}
	}
	switch {
	case p.cut: // its last item must stay
	case !p.expands:
		p.keepBest(mark)
		p.keepTwo(mark)
	case p.isFull():
		p.passOn(false)
	}
}

// relieveMap does the same for the entries of an object. One that is so large is taken for a map.
func (p *parser) relieveMap(r *openRecord) {
	mayBeMap := r == p.outermost && (r.mayBeWhole || r.isCode)
	switch {
	case !mayBeMap, p.cut, !p.isFull():
	case r.isMap():
		r.wasPassed = true
		p.passOn(true)
	case r.isCode || r.lists > 0 && r.entries == 0:
		r.wasPassed = true
		p.passOn(false)
	default:
		r.isNoMap = true
		p.drop(r.mark, func(it *item) bool { return it.isLack })
		p.keepTwo(r.mark)
	}
}

// passOn empties the queue but for its last item. If the fields of the records around them are wanted, the items wait for those on disk.
func (p *parser) passOn(isMap bool) {
	r := p.outermost
	if r == nil {
		_ = p.flush(1) // the error stays in p.stopped
		return
	}
	_ = p.flush(len(p.since(r.mark)))
	leaving := p.items[:max(len(p.items)-1, 0)]
	for i := range leaving {
		it := &leaving[i]
		it.isVoid = it.isVoid || !r.givesRow(it, isMap)
	}
	if isMap {
		nameEntries(leaving, p.rules.KeepFields != "")
	}
	if p.rules.KeepFields != "" {
		p.noteNames(leaving)
		if isMap {
			p.forgetEntries(r, leaving)
		} else if p.fieldBytes > field.MaxRecordBytes/2 {
			p.forgetLists(r)
		}
		if p.spool == nil && p.stopped == nil {
			p.spool, p.stopped = newSpool(p.sent)
		}
	}
	_ = p.flush(1)
}

// recall takes back items that have left the queue, if they wait on disk. Otherwise the record is going to say that their rows are wrong.
func (p *parser) recall(r *openRecord, from, to int) {
	if p.spool == nil {
		r.isRecalled = true
		return
	}
	p.spool.shares = append(p.spool.shares, share{from: from, to: to, isVoid: true})
}

func (p *parser) addRecalled(r *openRecord) {
	if r.isRecalled {
		const fault = "this object has more than 4 MB of matrices, so they have had their rows " +
			"before its end showed that they are no list of grids: name the grid's key with --key"
		p.add(&item{line: r.line, labelled: true, named: keyed.Grid, fault: fault})
	}
}

// leaveOutermost follows the end of a record that lies in no other.
func (p *parser) leaveOutermost() {
	withPath := func(it *item) {
		if p.hasSeveralPaths && it.isListed {
			it.take([]field.Field{field.Text(keyName, it.path)})
		}
	}
	if spool := p.spool; spool != nil {
		p.spool = nil
		err := spool.replay(func(it *item) error {
			withPath(it)
			p.send(it)
			return p.stopped
		})
		p.stopped = cmp.Or(p.stopped, err)
	}
	held := p.since(p.outermost.mark)
	for i := range held {
		withPath(&held[i])
	}
	p.outermost, p.itemNames, p.firstPath, p.hasSeveralPaths = nil, nil, "", false
}
