package task

import (
	"fmt"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

const rowsMagic = "SQR"

// AnswerSize is the most bytes that a stored answer takes, without its path.
const AnswerSize = 42

// RowSize returns about how many bytes a grid's answer takes. A route rotates less often than it shifts, on all but mazes.
func RowSize(g grid.Grid, paths bool) int {
	if paths {
		return AnswerSize + 2*(g.Rows()+g.Cols())
	}
	return AnswerSize
}

// Outcomes lists the solver's outcomes by their stored code.
var Outcomes = [...]solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked}

// OutcomeCode returns an outcome's place in Outcomes, or -1.
func OutcomeCode(outcome solver.Outcome) int { return slices.Index(Outcomes[:], outcome) }

// An Answer is what is known about one grid. Its Outcome is empty until it is solved.
type Answer struct {
	Hash       grid.Hash
	Rows, Cols int
	solver.Result
	Cached bool
}

// Rotations returns how often a solved grid's route rotates.
func (a *Answer) Rotations() int { return a.Moves - (a.Rows + a.Cols - 3) }

// Labels returns those of the chunk's records.
func (c *Chunk) Labels() *Labels { return &Labels{encoded: c.labels, count: c.Count} }

// AppendRows encodes the labels with one answer for each that has no error.
func (l *Labels) AppendRows(b []byte, answers []Answer) []byte {
	b = append(append(b, rowsMagic...), firstVersion)
	b = appendBytes(appendInt(b, l.count), l.encoded)
	for i := range answers {
		a := &answers[i]
		code := 2 * OutcomeCode(a.Outcome)
		if a.Cached {
			code++
		}
		b = appendInt(appendInt(append(b, a.Hash[:]...), a.Rows), a.Cols)
		b = appendBytes(appendInt(appendInt(b, code), a.Moves), a.Path)
	}
	return b
}

// A Row is a label and, unless that has an error, its answer.
type Row struct {
	Label
	Answer
}

// DecodeRows appends a chunk's rows to rows.
func DecodeRows(rows []Row, data []byte) ([]Row, error) {
	d := newDecoder(data, rowsMagic, firstVersion)
	count, labels := d.size(), decoder{rest: d.bytes()}
	var label Label
	for i := 0; i < count && d.err == nil && labels.err == nil; i++ {
		label.next(&labels)
		rows = append(rows, Row{Label: label})
		if label.Error != "" {
			continue
		}
		a := &rows[len(rows)-1].Answer
		copy(a.Hash[:], d.take(len(a.Hash)))
		a.Rows, a.Cols = d.size(), d.size()
		if code := d.size(); code < 2*len(Outcomes) {
			a.Outcome, a.Cached = Outcomes[code/2], code%2 == 1
		} else {
			d.fail(errDamaged)
		}
		a.Moves, a.Path = d.int(), d.string()
	}
	if err := labels.end(); err != nil {
		d.fail(err)
	}
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("cannot read the stored rows: %w", err)
	}
	return rows, nil
}
