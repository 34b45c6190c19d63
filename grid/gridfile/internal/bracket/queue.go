package bracket

import (
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// An item is a record that the parser may still label, spoil or drop.
type item struct {
	rowpack.Found
	line      int
	fault     string
	named     bool // it came under a "grid" key
	labelled  bool // a record around it has ended
	tentative bool // it is a fault only if its list turns out to hold grids
	stray     bool // it is a fault of structure, which may have several symptoms
}

// maxHeld bounds the bytes held back inside records, whose labels may come last.
const maxHeld = 4 << 20

const itemOverhead = 256

// A queue holds items back until nothing later in the text can change them.
type queue struct {
	out      rowpack.Sink
	stopped  error
	items    []item
	sent     int
	held     int // bytes added since the last flush
	records  int // how many records are open
	muted    int // how many of them have a "grid" key
	quotedAt int // the line of the string being read, or 0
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
	if q.muted > 0 && !it.named && !it.stray {
		return
	}
	if q.quotedAt > 0 {
		it.line = q.quotedAt
	}
	q.items = append(q.items, it)
	q.held += itemOverhead + len(it.Grid.PBM())
	if q.held > maxHeld || q.records == 0 && !it.tentative {
		_ = q.flush(1) // the error stays in q.stopped
	}
}

// addStray reports a fault of structure, once for a line.
func (q *queue) addStray(line int, fault string) {
	for last := q.last(); last != nil && last.tentative && last.line == line; last = q.last() {
		q.items = q.items[:len(q.items)-1]
	}
	if last := q.last(); last == nil || !last.stray || last.line != line {
		q.add(item{line: line, fault: fault, stray: true, named: true})
	}
}

// spoil is for a row that directly follows a grid. If it is as wide, a bracket
// closed the grid too early, and to answer it would be to answer another grid.
func (q *queue) spoil(line, cells int) bool {
	last := q.last()
	switch {
	case last == nil || last.labelled || last.tentative || last.fault == "" && last.Grid.Cols() != cells:
		return false
	case last.fault == "":
		last.line, last.fault, last.stray = line, "a row follows the bracket that closes the grid", true
	}
	return true
}

func (q *queue) drop(mark int, unwanted func(item) bool) {
	tail := q.since(mark)
	q.items = q.items[:len(q.items)-len(tail)+len(slices.DeleteFunc(tail, unwanted))]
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
	if mark >= q.sent && !slices.ContainsFunc(tail, func(it item) bool { return !it.tentative }) {
		q.items = q.items[:len(q.items)-len(tail)]
	}
	for i := range tail {
		tail[i].tentative = false
	}
}

// flush sends all but the last keep items.
func (q *queue) flush(keep int) error {
	n := len(q.items) - keep
	for _, it := range q.items[:n] {
		it.Err = rowpack.AtLine(it.line, it.fault)
		if it.Err != nil {
			it.Grid = grid.Grid{}
		}
		if q.stopped == nil {
			q.stopped = q.out(it.Found)
		}
	}
	q.items, q.sent, q.held = slices.Delete(q.items, 0, n), q.sent+n, 0
	return q.stopped
}
