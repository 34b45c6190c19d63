package bracket

import (
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// An item is a record that the parser may still label, spoil or drop.
type item struct {
	rowpack.Found
	line       int
	fault      string
	doubt      doubt
	variable   variable
	labelled   bool       // a record around it has ended, or an answer has followed it
	answerKind keyed.Kind // of such an answer

	// These say where it stands in the records around it.
	named    keyed.Kind // the best of their keys for grids, or Other
	key      string     // of the field that has it
	holder   int        // which of the kept fields that is, from 1
	path     string     // the keys that lead to its list
	isEntry  bool       // it is the field's whole value, which is an object or null
	isListed bool       // it is in a list whose elements may be rows

	isLack    bool // it stands for a value without a grid
	isSeveral bool // it stands for several matrices
	isVoid    bool // it keeps its number, but gives no row
}

type doubt byte

const (
	certain   doubt = iota
	tentative       // it is a fault only if its list turns out to hold grids
	stray           // it is a fault of structure, which may have several symptoms
)

// maxHeld bounds the bytes held back inside records, whose labels may come last.
const maxHeld = 4 << 20

const itemOverhead = 256

// A queue holds items back until nothing later in the text can change them.
type queue struct {
	out        rowpack.Sink
	stopped    error
	items      []item
	sent       int
	held       int // at least the bytes of the items
	holders    int // open records and programs, whose later text may change an item
	fieldStart int // the mark of the current field, whose text changes no earlier item
	quotedAt   int // the line of the string being read, or 0
	sawMatrix  bool

	// These are for the outermost open record.
	outermost       *openRecord
	spool           *spool // nil unless it has items that have left the queue
	itemNames       map[string]bool
	firstPath       string
	hasSeveralPaths bool
}

// count numbers the next item. The other methods take such a number as a mark.
func (q *queue) count() int { return q.sent + len(q.items) }

func (q *queue) since(mark int) []item { return q.items[min(max(mark-q.sent, 0), len(q.items)):] }

func (q *queue) last() *item {
	if len(q.since(q.fieldStart)) == 0 {
		return nil
	}
	return &q.items[len(q.items)-1]
}

func (q *queue) add(it *item) {
	if q.quotedAt > 0 {
		it.line = q.quotedAt
	}
	q.items = append(q.items, *it)
	q.held += itemOverhead + len(it.Grid.PBM())
	if q.holders == 0 && it.doubt != tentative && len(q.items) > 1 {
		_ = q.flush(1) // the error stays in q.stopped
	}
}

// isFull reports whether items must leave the queue. A few may stay whatever their size, since they may be the matrices of one record.
func (q *queue) isFull() bool {
	if q.held <= maxHeld || q.outermost == nil {
		return q.held > maxHeld
	}
	own := q.since(q.outermost.mark)
	_ = q.flush(len(own)) // the error stays in q.stopped
	q.held = 0
	for _, it := range q.items { // some have been dropped
		q.held += itemOverhead + len(it.Grid.PBM())
		for i := range it.Fields {
			q.held += field.Size(&it.Fields[i])
		}
	}
	const few = 3
	return q.held > maxHeld/2 && len(q.items) > few
}

// addStray reports a fault of structure, once for a line.
func (q *queue) addStray(line int, fault string) {
	for last := q.last(); last != nil && last.doubt == tentative && last.line == line; last = q.last() {
		q.items = q.items[:len(q.items)-1]
	}
	if last := q.last(); last == nil || last.doubt != stray || last.line != line {
		q.add(&item{line: line, fault: fault, doubt: stray})
	}
}

// spoil is for a row that directly follows a grid. If it is as wide, a bracket
// closed the grid too early, and to answer it would be to answer another grid.
func (q *queue) spoil(line, cells int) bool {
	last := q.last()
	switch {
	case last == nil, last.labelled, last.doubt == tentative:
		return false
	case last.fault == "" && last.Grid.Cols() != cells:
		return false
	case last.fault == "":
		last.line, last.fault, last.doubt = line, "a row follows the bracket that closes the grid", stray
	}
	return true
}

func (q *queue) drop(mark int, unwanted func(*item) bool) {
	kept := len(q.items) - len(q.since(mark))
	for i := kept; i < len(q.items); i++ {
		if !unwanted(&q.items[i]) {
			q.items[kept] = q.items[i]
			kept++
		}
	}
	q.items = slices.Delete(q.items, kept, len(q.items))
}

// keepBest drops the items since a mark whose keys say less than another's.
func (q *queue) keepBest(mark int) {
	best := q.bestNamed(mark)
	q.drop(mark, func(it *item) bool { return it.isLack || it.named < best })
}

// bestNamed returns the best of the keys for grids that the items since a mark lie under.
func (q *queue) bestNamed(mark int) keyed.Kind {
	best, held := keyed.Other, q.since(mark)
	for i := range held {
		best = max(best, held[i].named)
	}
	return best
}

// keepTwo is for items of which at most one can be a grid. Two that differ show that it cannot be told which.
func (q *queue) keepTwo(mark int) {
	held := q.since(mark)
	if len(held) < 2 {
		return
	}
	first := held[0]
	other := slices.IndexFunc(held[1:], func(it item) bool {
		return it.fault != "" || first.fault != "" || !keyed.AreOneGrid(&first.Found, &it.Found)
	})
	kept := held[:1]
	if other >= 0 {
		kept = append(kept, held[1+other])
	}
	for i := range kept {
		kept[i].isListed = false
	}
	q.items = q.items[:len(q.items)-len(held)+len(kept)]
}

// settle decides the tentative items of a list that has ended.
func (q *queue) settle(mark int) {
	tail := q.since(mark)
	if mark >= q.sent && !slices.ContainsFunc(tail, func(it item) bool { return it.doubt != tentative }) {
		q.items = q.items[:len(q.items)-len(tail)]
	}
	for i := range tail {
		if tail[i].doubt == tentative {
			tail[i].doubt = certain
		}
	}
}

// flush passes on all but the last keep items.
func (q *queue) flush(keep int) error {
	n := max(len(q.items)-keep, 0)
	for i := range n {
		if q.spool == nil {
			q.send(&q.items[i])
		} else if q.stopped == nil {
			q.stopped = q.spool.add(&q.items[i])
		}
	}
	q.items, q.sent, q.held = slices.Delete(q.items, 0, n), q.sent+n, 0
	return q.stopped
}

func (q *queue) send(it *item) {
	if it.Err = rowpack.AtLine(it.line, it.fault); it.Err != nil {
		it.IsLikeGrid = it.IsLikeGrid || it.Grid.Rows() > 0
		it.Grid, it.Marks = grid.Grid{}, rowpack.Marks{}
	}
	if q.stopped == nil && !it.isVoid {
		q.stopped = q.out(it.Found)
	}
}
