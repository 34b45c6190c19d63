// Package label writes a dataset again, with its answers.
package label

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/output"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/field"
)

// answerNames are always those of the answer. A field of the input makes way for them.
var answerNames = []string{"hash", "outcome", "moves", "rotations", "path"}

// A Writer is a report.Sink of labelled records.
type Writer struct {
	out    output.Records
	paths  bool
	chosen []string        // by --fields, or nil for all
	isSeen map[string]bool // of those

	like    likeness // of the record that columns were planned for
	columns []column
	fields  []field.Field
	values  []byte
}

// A likeness is all that the columns of a record depend on.
type likeness struct {
	names                         []string
	gridAt                        int // or -1
	isInvalid, hasID, hasExpected bool
}

// A column takes its value from a field of the input, from the row, or is the grid.
type column struct {
	name   string
	input  int           // or -1
	ofRow  report.Column // unless isGrid
	isGrid bool
}

// New returns a writer of the chosen fields, or of all.
func New(out output.Records, chosen []string, paths bool) *Writer {
	return &Writer{out: out, paths: paths, chosen: chosen, isSeen: map[string]bool{}}
}

// Add implements report.Sink.
func (w *Writer) Add(page *report.Page, i int) error {
	row, rec := &page.Rows[i], &page.Records[i]
	input := field.Of(rec)
	w.replan(input, row)
	w.fields, w.values = w.fields[:0], w.values[:0]
	for _, c := range w.columns {
		f := field.Field{JSON: field.Grid}
		if c.input >= 0 {
			f = input[c.input]
		} else if !c.isGrid {
			start := len(w.values)
			w.values = c.ofRow.AppendJSON(w.values, row)
			f = field.Field{Type: c.ofRow.Type()}
			if len(w.values) > start {
				f.JSON = w.values[start:]
			}
		}
		f.Name = c.name
		w.fields = append(w.fields, f)
	}
	if err := w.out.Add(w.fields, rec.Grid); err != nil {
		return fmt.Errorf("%s: %w", report.Place(row.Source, row.Member, row.Index, row.ID), err)
	}
	return nil
}

// replan keeps the columns for as long as the records are alike.
func (w *Writer) replan(input []field.Field, row *enqueue.Row) {
	l := &w.like
	gridAt := slices.IndexFunc(input, func(f field.Field) bool { return f.HoldsGrid() })
	isInvalid, hasID, hasExpected := row.Outcome == enqueue.Invalid, row.ID != "", row.Expected != nil
	if w.columns != nil && l.gridAt == gridAt && l.isInvalid == isInvalid && l.hasID == hasID && l.hasExpected == hasExpected &&
		slices.EqualFunc(l.names, input, func(name string, f field.Field) bool { return name == f.Name }) {
		return
	}
	*l = likeness{l.names[:0], gridAt, isInvalid, hasID, hasExpected}
	for _, f := range input {
		l.names = append(l.names, f.Name)
	}
	w.columns = w.plan()
	if w.chosen != nil {
		w.columns = w.choose(w.columns)
	}
}

func ofRow(name string) column {
	c, _ := report.ColumnNamed(name)
	return column{name: name, input: -1, ofRow: c}
}

func (w *Writer) plan() []column {
	l := &w.like
	var added []column
	if len(l.names) == 0 && l.hasID {
		added = append(added, ofRow("id"))
	}
	if l.gridAt < 0 {
		added = append(added, column{name: "grid", input: -1, isGrid: true})
	}
	if len(l.names) == 0 && l.hasExpected {
		added = append(added, ofRow("expected"))
	}
	for _, name := range answerNames {
		added = append(added, ofRow(name))
	}
	if l.isInvalid {
		added = append(added, ofRow("error"))
	}
	return append(l.renamed(added), slices.DeleteFunc(added, func(c column) bool { return c.name == "path" && !w.paths })...)
}

// renamed returns the input's columns, under names that no other has.
func (l *likeness) renamed(added []column) (columns []column) {
	isTaken, isOwn := map[string]bool{}, map[string]bool{}
	for _, c := range added {
		isTaken[c.name] = true
	}
	for _, name := range l.names {
		isOwn[name] = true
	}
	for i, name := range l.names {
		base := name
		if slices.ContainsFunc(added, func(c column) bool { return c.name == name }) {
			base = "input_" + name
		}
		free := base
		for n := 2; isTaken[free] || free != name && isOwn[free]; n++ {
			free = base + "_" + strconv.Itoa(n)
		}
		isTaken[free] = true
		columns = append(columns, column{name: free, input: i})
	}
	return columns
}

// choose also takes "grid" for the grid under any name, and the fields of a result row.
func (w *Writer) choose(all []column) []column {
	chosen := []column{}
	for _, name := range w.chosen {
		i := slices.IndexFunc(all, func(c column) bool { return c.name == name })
		c, isOfRow := report.ColumnNamed(name)
		switch {
		case i >= 0:
			chosen = append(chosen, all[i])
		case name == "grid":
			chosen = append(chosen, column{name: name, input: -1, isGrid: true})
		case isOfRow && !c.IsRuling():
			chosen = append(chosen, ofRow(name))
		default:
			continue
		}
		w.isSeen[name] = true
	}
	return chosen
}

// Unseen returns the chosen fields that no record has had, if there have been any records.
func (w *Writer) Unseen() []string {
	return slices.DeleteFunc(slices.Clone(w.chosen), func(name string) bool { return w.isSeen[name] || w.columns == nil })
}

// Flush implements report.Sink.
func (w *Writer) Flush() error { return w.out.Flush() }

// Close implements report.Sink.
func (w *Writer) Close() error { return w.out.Close() }
