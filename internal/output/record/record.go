// Package record has what a job gives back: a row, the record that it answers, one table of
// their columns, and one writer for each format.
package record

import (
	"fmt"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/solver"
)

// The outcomes of a row that has no answer.
const (
	Invalid   solver.Outcome = "invalid"
	NotCached solver.Outcome = "not_cached"
)

// BatchOutcomes are those that a row of a batch can have.
var BatchOutcomes = []solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, Invalid}

// A Row is the result for one record of the input. enqueue.Row describes its fields.
type Row RowFields

// RowFields is the underlying type of both kinds of Row.
type RowFields = struct {
	Source, Member string
	Index          int
	ID             string
	Expected       *int
	Hash           grid.Hash
	Rows, Cols     int
	Outcome        solver.Outcome
	Moves          int
	Cached         bool
	Path, Error    string
}

// NewRow joins a label and its answer.
func NewRow(l *task.Label, a *task.Answer) Row {
	row := Row{
		Source: l.Source, Member: l.Member, Index: l.Index, ID: l.ID, Expected: l.Expected,
		Hash: a.Hash, Rows: a.Rows, Cols: a.Cols, Outcome: a.Outcome, Moves: a.Moves, Cached: a.Cached, Path: a.Path,
	}
	if l.Error != "" {
		row.Outcome, row.Error = Invalid, l.ErrorText()
	} else if a.Outcome == "" {
		row.Outcome = NotCached
	}
	return row
}

// Answered reports whether Moves is an answer.
func (r *Row) Answered() bool { return r.Outcome != Invalid && r.Outcome != NotCached }

// Mismatch reports whether the answer differs from the expected one.
func (r *Row) Mismatch() bool { return r.Answered() && r.Expected != nil && *r.Expected != r.Moves }

// A Record is a row with all else that a job knows of its grid.
type Record struct {
	*Row
	// Input is as it was read, for the jobs that need its grid or its fields.
	Input *input.Record
	// Number is its place among all records of the job, from 1. The rows of one grid's claims share it.
	Number int

	// Verdict is set by check, unless the grid is invalid. Reason is set unless that is Correct.
	Verdict Verdict
	Reason  string
	// HasClaim means that the verdict is on a claim. That was read as Claim, and is number Sample of its grid's, from 0.
	HasClaim bool
	Claim    string
	Sample   int
}

// Rotations returns how often the best route of a solved grid rotates.
func (r *Row) Rotations() (n int, isSolved bool) {
	return r.Moves - (r.Rows + r.Cols - 3), r.Outcome == solver.Solved
}

// hasHash is false for an invalid row, and for a short hash that the cache lacks.
func (r *Record) hasHash() bool { return r.Error == "" }

// A Verdict is the first of Verdicts that holds for a claim.
type Verdict string

// The verdicts.
const (
	Unanswered  Verdict = "unanswered"
	IllegalMove Verdict = "illegal_move"
	OffTarget   Verdict = "off_target"
	NotShortest Verdict = "not_shortest"
	WrongAnswer Verdict = "wrong_answer"
	Correct     Verdict = "correct"
)

// Verdicts lists them.
var Verdicts = []Verdict{Unanswered, IllegalMove, OffTarget, NotShortest, WrongAnswer, Correct}

// Place names a grid for a person.
func Place(source, member string, index int, id string) string {
	place := fmt.Sprintf("%s #%d", strings.TrimSuffix(source+"/"+member, "/"), index)
	if id != "" {
		place += " (id " + id + ")"
	}
	return Clean(place)
}

// InputSize returns about how much memory a record of the input holds.
func InputSize(rec *input.Record) int {
	const overhead = 192
	size := overhead + len(rec.Grid.PBM()) + len(rec.ID)
	if rec.Given != nil {
		size += len(rec.Given.PBM())
	}
	for i := range rec.Fields {
		size += field.Size(&rec.Fields[i])
	}
	return size
}
