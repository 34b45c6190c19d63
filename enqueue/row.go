package enqueue

import (
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// The outcomes of a row that has no answer.
const (
	Invalid   solver.Outcome = "invalid"    // the input could not be read
	NotCached solver.Outcome = "not_cached" // from [Client.Lookup] and [Client.LookupHash]
)

// A Row is the result for one record of the input.
type Row struct {
	Source, Member string
	Index          int
	ID             string
	Expected       *int

	Hash       grid.Hash // zero if the row is Invalid
	Rows, Cols int
	Outcome    solver.Outcome
	Moves      int // -1 if there is no route; 0 unless the row is Answered
	Cached     bool
	Path       string // if asked for, and the grid is solved
	Error      string // where and what is wrong, if the row is Invalid
}

// Answered reports whether Moves is an answer.
func (r *Row) Answered() bool { return r.Outcome != Invalid && r.Outcome != NotCached }

// Mismatch reports whether the answer differs from the expected one.
func (r *Row) Mismatch() bool { return r.Answered() && r.Expected != nil && *r.Expected != r.Moves }

func rowOf(l *task.Label, a *task.Answer) Row {
	row := Row{l.Source, l.Member, l.Index, l.ID, l.Expected, a.Hash, a.Rows, a.Cols, a.Outcome, a.Moves, a.Cached, a.Path, l.Error}
	if l.Error != "" {
		row.Outcome = Invalid
	} else if a.Outcome == "" {
		row.Outcome = NotCached
	}
	return row
}

func appendRows(rows []Row, stored []task.Row) []Row {
	for i := range stored {
		rows = append(rows, rowOf(&stored[i].Label, &stored[i].Answer))
	}
	return rows
}
