// Package table reads grids that have one row to a line: CSV and its kin, art, and MovingAI maps.
package table

import (
	"cmp"
	"fmt"
	"io"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A table reads grids that have one row to a line. Any rectangle is a grid, so
// its care goes into never dropping a row as a title, or splitting a grid in two.
type table struct {
	*lines
	rules      keyed.Rules
	cur, after tableLine // the current line and the one after it
	header     header    // of the latest block
	builder    rowpack.Builder
	form       rowpack.Form
	repeated   []byte // the text of cur, while that is a row of the current grid
}

// A run is a grid that has been read, and what stood above it.
type run struct {
	rowpack.Found
	above      preface
	rows, cols int
	isSpaced   bool // an empty line stands between its rows
	// blocks are the grid's columns, while more of them may follow. Found is then not set yet.
	blocks []rowpack.Builder
}

// Read reads grids that have one row to a line.
func Read(in io.Reader, rules keyed.Rules, out rowpack.Sink) error {
	t := table{lines: newLines(in, rules.Symbols), rules: rules, cur: newLine(rules.Symbols), after: newLine(rules.Symbols)}
	// Each run is held back until the next shows that it is not half of a grid.
	var held *run
	var gap preface
	answersLead := false // they stand above their grids, so none is the grid's before it
	for {
		above := t.preface(gap)
		answersLead = answersLead || held == nil && above.labels.HasAnswer()
		sendHeld := func() error {
			if held == nil || rules.Key != "" && held.above.variable != "" && rules.KindOf([]byte(held.above.variable)) != keyed.Grid {
				return nil
			}
			labels := &above.labels
			if answersLead {
				labels = &held.above.labels
			}
			return out(held.finish(labels, above))
		}
		if !t.ok && above.size == nil {
			return cmp.Or(sendHeld(), t.err())
		}
		continues := held != nil && held.blocks != nil && above.header.continues(t.header)
		r := &run{above: above}
		var err error
		if gap, err = t.rows(r); err != nil {
			return cmp.Or(sendHeld(), err)
		}
		if continues {
			held.blocks, held.cols = append(held.blocks, r.blocks...), held.cols+r.cols
			if held.cols > grid.MaxSide {
				return rowpack.PastLimit(above.line, rowpack.TooManyCols)
			}
			continue
		}
		if doubt := t.doubt(r, held); doubt != "" {
			r.Found, r.blocks = rowpack.Found{Err: rowpack.AtLine(above.line, doubt)}, nil
		} else if err := sendHeld(); err != nil {
			return err
		}
		held = r
	}
}

// finish returns a run's grid, given what stands below it.
func (r *run) finish(labels *keyed.Labels, below preface) rowpack.Found {
	if r.blocks != nil {
		b := rowpack.Join(r.blocks)
		if h := r.above.header; h.kind == columnRange && h.first != 1 {
			b.Fail(b.Line, missingColumns(h))
		}
		r.Found = b.Record()
	}
	if below.omitted {
		r.Found = rowpack.Found{Err: rowpack.AtLine(below.line, "R has left rows out: save the matrix with write.csv")}
	}
	labels.Apply(&r.Found)
	return r.Found
}

func missingColumns(h header) string {
	return fmt.Sprintf("columns before column %d are missing", h.first)
}

// doubt says why r may be the rest of the grid before it.
func (t *table) doubt(r, before *run) string {
	if before == nil {
		return ""
	}
	above, earlier := &r.above, &before.above
	arePrinted := above.header.kind == printed && earlier.header.kind == printed
	series := earlier.title != nil && (r.rows == before.rows || sameName(above.title, earlier.title))
	switch {
	case above.size != nil || earlier.size != nil || above.labels.HasAnswer():
	case above.header.kind == columnRange && above.header.first != 1 && before.blocks != nil:
		return missingColumns(above.header)
	case r.isSpaced && before.rows == 1 && above.blanks == 1 && above.title == nil:
		return "the line above may be this grid's first row: mend it, or add a second empty line"
	case arePrinted && above.title == nil && r.rows == before.rows && above.header.name != earlier.header.name:
		return "these columns may go on from those above: if they do, save the matrix as CSV; if not, give them a title"
	case arePrinted && above.firstIndex == earlier.firstIndex, r.cols != before.cols:
	case above.blanks == 0 && !series:
		return fmt.Sprintf("%q stands between rows: remove it if this is one grid, or add an empty line if two", rowpack.Excerpt(above.title))
	case above.title != nil || above.header.kind != noHeader:
	case r.rows == 1:
		return "an empty line comes before the last row: remove it"
	case above.emptyCells && above.blanks == 1 && r.rows != before.rows:
		return "a row is empty: fill or remove it if this is one grid, or add a second empty row if two"
	case t.spaceIsCell && above.blanks == 1 && !before.endsInWall():
		return "an empty line may be a row of spaces: write them out if this is one grid, or add a second empty line if two"
	}
	return ""
}

func (r *run) endsInWall() bool {
	for col := range r.Grid.Cols() {
		if !r.Grid.Wall(r.rows-1, col) {
			return false
		}
	}
	return true
}
