package record

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/field"
)

// answerNames are always those of the answer. A field of the input makes way for them.
var answerNames = []string{"hash", "outcome", "moves", "rotations", "path"}

// Labelled is the Sink that writes a dataset again, with its answers.
type Labelled struct {
	Dataset
	paths  bool
	chosen []string        // by --fields, or nil for all
	isSeen map[string]bool // of those

	shape   recordShape // that columns were planned for
	columns Columns[Record]
	values  []Value
}

// A recordShape is all that the columns of a record depend on.
type recordShape struct {
	names                         []string
	gridAt                        int // or -1
	isInvalid, hasID, hasExpected bool
}

// NewLabelled returns a writer of the chosen fields, or of all. Each record must have its Input.
func NewLabelled(out Dataset, chosen []string, paths bool) *Labelled {
	return &Labelled{Dataset: out, paths: paths, chosen: chosen, isSeen: map[string]bool{}}
}

// Add implements Sink.
func (w *Labelled) Add(r *Record) error {
	err := w.replan(r)
	if err == nil {
		w.values = w.columns.Values(w.values, r)
		err = w.Dataset.Add(w.values, r.Input.Grid)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", Place(r.Source, r.Member, r.Index, r.ID), err)
	}
	return nil
}

// replan keeps the columns for as long as the records have one shape.
func (w *Labelled) replan(r *Record) error {
	l, input := &w.shape, r.Input.Fields
	gridAt := slices.IndexFunc(input, func(f field.Field) bool { return f.HoldsGrid() })
	isInvalid, hasID, hasExpected := r.Outcome == Invalid, r.ID != "", r.Expected != nil
	if w.columns != nil && l.gridAt == gridAt && l.isInvalid == isInvalid && l.hasID == hasID && l.hasExpected == hasExpected &&
		slices.EqualFunc(l.names, input, func(name string, f field.Field) bool { return name == f.Name }) {
		return nil
	}
	*l = recordShape{l.names[:0], gridAt, isInvalid, hasID, hasExpected}
	for _, f := range input {
		l.names = append(l.names, f.Name)
	}
	w.columns = w.plan()
	if w.chosen != nil {
		w.columns = w.choose(w.columns)
	}
	return w.SetColumns(w.columns.Types())
}

// labelColumns are all that a labelled record can have beside the fields of its input.
var labelColumns = slices.Concat(RowColumns, optionalColumns, Columns[Record]{{Name: "grid", Value: func(_ *Record, v *Value) { v.SetGrid() }}})

func labelColumn(name string) Column[Record] {
	c, _ := labelColumns.named(name)
	return c
}

func (w *Labelled) plan() Columns[Record] {
	l := &w.shape
	var added Columns[Record]
	if len(l.names) == 0 && l.hasID {
		added = append(added, labelColumn("id"))
	}
	if l.gridAt < 0 {
		added = append(added, labelColumn("grid"))
	}
	if len(l.names) == 0 && l.hasExpected {
		added = append(added, labelColumn("expected"))
	}
	for _, name := range answerNames {
		added = append(added, labelColumn(name))
	}
	if l.isInvalid {
		added = append(added, labelColumn("error"))
	}
	return append(l.renamed(added), slices.DeleteFunc(added, func(c Column[Record]) bool { return c.Name == "path" && !w.paths })...)
}

// renamed returns the input's columns, under names that no other has.
func (l *recordShape) renamed(added Columns[Record]) (columns Columns[Record]) {
	isTaken, isOwn := map[string]bool{}, map[string]bool{}
	for _, c := range added {
		isTaken[c.Name] = true
	}
	for _, name := range l.names {
		isOwn[name] = true
	}
	for i, name := range l.names {
		base := name
		if slices.ContainsFunc(added, func(c Column[Record]) bool { return c.Name == name }) {
			base = "input_" + name
		}
		free := base
		for n := 2; isTaken[free] || free != name && isOwn[free]; n++ {
			free = base + "_" + strconv.Itoa(n)
		}
		isTaken[free] = true
		columns = append(columns, Column[Record]{Name: free, Value: func(r *Record, v *Value) { v.SetField(&r.Input.Fields[i]) }})
	}
	return columns
}

// choose also takes "grid" for the grid under any name, and the fields of a result row.
func (w *Labelled) choose(all Columns[Record]) Columns[Record] {
	chosen, known := Columns[Record]{}, slices.Concat(all, labelColumns)
	for _, name := range w.chosen {
		if c, found := known.named(name); found {
			chosen, w.isSeen[name] = append(chosen, c), true
		}
	}
	return chosen
}

// Unseen returns the chosen fields that no record has had, if there have been any records.
func (w *Labelled) Unseen() []string {
	return slices.DeleteFunc(slices.Clone(w.chosen), func(name string) bool { return w.isSeen[name] || w.columns == nil })
}
