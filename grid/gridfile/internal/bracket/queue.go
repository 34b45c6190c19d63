package bracket

import (
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/keyed"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// An item is a record that the parser may still label, spoil or drop.
type item struct {
	rowpack.Found
	line       int
	fault      string
	doubt      doubt
	rank       rank
	variable   variable
	labelled   bool       // a record around it has ended, or an answer has followed it
	answerKind keyed.Kind // of such an answer
	holder     int        // which of the kept fields of the record around it has it, from 1
}

type doubt byte

const (
	certain   doubt = iota
	tentative       // it is a fault only if its list turns out to hold grids
	stray           // it is a fault of structure, which may have several symptoms
)

// A rank is an item's claim to be its record's grid.
type rank byte

const (
	anyText rank = iota // lines in some string
	anyMatrix
	underUsualKey
	underGridKey
)

// maxHeld bounds the bytes held back inside records, whose labels may come last.
const maxHeld = 4 << 20

const itemOverhead = 256

// A queue holds items back until nothing later in the text can change them.
type queue struct {
	out      rowpack.Sink
	stopped  error
	items    []item
	sent     int
	held     int  // bytes added since the last flush
	holders  int  // open records and programs, whose later text may change an item
	floor    rank // below which the open records take no item
	quotedAt int  // the line of the string being read, or 0
}

// count numbers the next item. The other methods take such a number as a mark.
func (q *queue) count() int { return q.sent + len(q.items) }

func (q *queue) since(mark int) []item { return q.items[min(max(mark-q.sent, 0), len(q.items)):] }

func (q *queue) last() *item {
	if len(q.items) == 0 {
		return nil
	}
	return &q.items[len(q.items)-1]
}

func (q *queue) add(it item) {
	if it.rank < q.floor {
		return
	}
	if q.quotedAt > 0 {
		it.line = q.quotedAt
	}
	q.items = append(q.items, it)
	q.held += itemOverhead + len(it.Grid.PBM())
	if q.held > maxHeld || q.holders == 0 && it.doubt != tentative {
		_ = q.flush(1) // the error stays in q.stopped
	}
}

// addStray reports a fault of structure, once for a line.
func (q *queue) addStray(line int, fault string) {
	for last := q.last(); last != nil && last.doubt == tentative && last.line == line; last = q.last() {
		q.items = q.items[:len(q.items)-1]
	}
	if last := q.last(); last == nil || last.doubt != stray || last.line != line {
		q.add(item{line: line, fault: fault, doubt: stray, rank: underGridKey})
	}
}

// spoil is for a row that directly follows a grid. If it is as wide, a bracket
// closed the grid too early, and to answer it would be to answer another grid.
func (q *queue) spoil(line, cells int) bool {
	last := q.last()
	switch {
	case last == nil || last.labelled || last.doubt == tentative || last.fault == "" && last.Grid.Cols() != cells:
		return false
	case last.fault == "":
		last.line, last.fault, last.doubt = line, "a row follows the bracket that closes the grid", stray
	}
	return true
}

func (q *queue) drop(mark int, unwanted func(item) bool) {
	tail := q.since(mark)
	q.items = q.items[:len(q.items)-len(tail)+len(slices.DeleteFunc(tail, unwanted))]
}

// raiseFloor drops the items of a lower rank, since a mark and until the record ends.
func (q *queue) raiseFloor(mark int, to rank) {
	if to > q.floor {
		q.floor = to
		q.drop(mark, func(it item) bool { return it.rank < to })
	}
}

// dropUnlabelled takes back the one grid of a record that broke off.
func (q *queue) dropUnlabelled(mark int) {
	if q.count() == mark+1 {
		q.drop(mark, func(it item) bool { return !it.labelled })
	}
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

// flush sends all but the last keep items.
func (q *queue) flush(keep int) error {
	n := len(q.items) - keep
	for _, it := range q.items[:n] {
		it.Err = rowpack.AtLine(it.line, it.fault)
		if it.Err != nil {
			it.Grid, it.Marks = grid.Grid{}, rowpack.Marks{}
		}
		if q.stopped == nil {
			q.stopped = q.out(it.Found)
		}
	}
	q.items, q.sent, q.held = slices.Delete(q.items, 0, n), q.sent+n, 0
	return q.stopped
}
