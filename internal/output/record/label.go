package record

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/parquet/footer"
	"github.com/snakeq/snakeq/internal/parquet/writer"
)

// LabelOptions say how a dataset is written again.
type LabelOptions struct {
	// Fields are those to write, or nil for all.
	Fields []string
	Paths  bool
	// IsShard means that the output is one of many. In CSV and Parquet, its columns then do not depend on which records are invalid or left out.
	IsShard bool
	// Table is the footer of the first input in Parquet, or nil. HasSchema means that every input has its schema.
	Table     *footer.Table
	HasSchema bool
}

// Labelled is the Sink that writes a dataset again, with its answers. Each record must have its Input.
type Labelled struct {
	dataset
	opts  LabelOptions
	namer namer
	// isOwn has those of opts.Fields that some record has had, and whether that was as a field of its input.
	isOwn map[string]bool

	shape   recordShape // that columns were planned for
	columns Columns[Record]
	values  []field.Value

	// table is the dataset, unless that is JSON Lines.
	table    tabular
	headings func() []Heading
	// origins has the input's name for each column that has come from there.
	origins map[string]string
	// sample has the input's columns, in case no record that is written does.
	sample     input.Record
	hasColumns bool
}

// A recordShape is all that the columns of a record depend on.
type recordShape struct {
	names []string
	recordTraits
}

type recordTraits struct {
	gridAt                        int // or -1
	isInvalid, hasID, hasExpected bool
}

// NewLabelled returns a writer of JSONL, CSV or Parquet. The last two must know their columns, so their
// records wait in a temporary file until Close, unless Parquet can take its types from the input's schema.
func NewLabelled(to Target, opts LabelOptions) (*Labelled, error) {
	w := &Labelled{opts: opts, isOwn: map[string]bool{}, origins: map[string]string{}}
	var last []string
	if opts.IsShard {
		last = opts.Fields
		if last == nil {
			last = addedNames
		}
	}
	parquet := writer.New(to.Out, to.Dir)
	w.headings = parquet.Headings
	if opts.Table != nil {
		parquet.Metadata = w.metadata
	}
	var err error
	switch {
	case to.Format == JSONL:
		w.dataset = &jsonLines{buffer: buffer{out: to.Out}}
		return w, nil
	case to.Format == CSV:
		var header []Heading
		w.headings = func() []Heading { return header }
		w.table, err = newSpool(to, last, func(columns []field.Type) (Writer, error) {
			for _, c := range columns {
				header = append(header, Heading{Name: c.Name})
			}
			return NewWriter(to, columns)
		})
	case opts.keepsTypes():
		w.table, parquet.Last = parquet, last
	default:
		w.table, err = newSpool(to, last, func(columns []field.Type) (Writer, error) { return parquet, parquet.SetAllColumns(columns) })
	}
	w.dataset = w.table
	return w, err
}

// keepsTypes reports whether each column is going to have one type. An invalid record may fill some with values of snakeq's own.
func (o *LabelOptions) keepsTypes() bool {
	return o.HasSchema && !slices.ContainsFunc(o.Table.Columns, func(name string) bool {
		return slices.Contains(o.Fields, name) && slices.Contains([]string{"source", "index", "cached"}, name)
	})
}

// metadata returns the input's pairs of keys and values, made to fit the output's columns.
func (w *Labelled) metadata(types []field.Type) []format.KeyValue {
	var columns []footer.Column
	for _, t := range types {
		c := footer.Column{Name: t.Name, From: -1, Kind: t.Kind}
		if origin, isKept := w.origins[t.Name]; isKept && !t.HasGrid() {
			c.Kind = field.Any
			if w.opts.keepsTypes() {
				c.From = slices.Index(w.opts.Table.Columns, origin)
			}
		}
		columns = append(columns, c)
	}
	return w.opts.Table.Metadata(columns, true)
}

// LeaveOut is told of a record that is not written, which may be all that shows the input's columns.
func (w *Labelled) LeaveOut(input *input.Record) {
	if w.sample.Fields == nil && w.sample.Grid.Rows() == 0 {
		w.sample = *input
	}
}

// Close implements Sink.
func (w *Labelled) Close() error {
	if !w.isShard() || w.hasColumns {
		return w.dataset.Close()
	}
	r := &Record{Row: &Row{ID: w.sample.ID, Expected: w.sample.Expected}, Input: &w.sample}
	if w.sample.Fields != nil && w.sample.Grid.Rows() == 0 {
		r.Outcome = Invalid
	}
	err := w.replan(r)
	if err == nil {
		err = w.table.Declare(w.columns.Values(nil, r), grid.Grid{})
	}
	if err != nil {
		return err
	}
	return w.table.Close()
}

// Headings returns the columns that a closed output has. JSON Lines has none.
func (w *Labelled) Headings() []Heading { return w.headings() }

// Abort frees the temporary file of an output that is not going to be closed.
func (w *Labelled) Abort() {
	if w.table != nil {
		w.table.Abort()
	}
}

// isShard reports whether the output is to have the same columns as others.
func (w *Labelled) isShard() bool { return w.opts.IsShard && w.table != nil }

// Add implements Sink.
func (w *Labelled) Add(r *Record) error {
	w.hasColumns = w.hasColumns || r.Input.Fields != nil || r.Outcome != Invalid
	err := w.replan(r)
	if err == nil {
		w.values = w.columns.Values(w.values, r)
		err = w.dataset.Add(w.values, *cmp.Or(r.Input.Given, &r.Input.Grid))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", Place(r.Source, r.Member, r.Index, r.ID), err)
	}
	return nil
}

// replan keeps the columns for as long as the records have one shape.
func (w *Labelled) replan(r *Record) error {
	fields := r.Input.Fields
	now := recordTraits{
		gridAt:    slices.IndexFunc(fields, func(f field.Field) bool { return f.KeepsGrid || field.HoldsGrid(&f) }),
		isInvalid: r.Outcome == Invalid, hasID: r.ID != "", hasExpected: r.Expected != nil,
	}
	hasSameNames := slices.EqualFunc(w.shape.names, fields, func(name string, f field.Field) bool { return name == f.Name })
	if w.columns != nil && now == w.shape.recordTraits && hasSameNames {
		return nil
	}
	w.shape = recordShape{names: w.shape.names[:0], recordTraits: now}
	for _, f := range fields {
		w.shape.names = append(w.shape.names, f.Name)
	}
	w.columns = w.plan()
	if w.opts.Fields != nil {
		var err error
		if w.columns, err = w.choose(w.columns); err != nil {
			return err
		}
	}
	return w.SetColumns(w.columns.Types())
}

// labelColumns are all that a labelled record can have beside the fields of its input.
var labelColumns = slices.Concat(RowColumns, optionalColumns, Columns[Record]{
	{Name: "grid", Kind: field.Cells, Value: func(_ *Record, v *field.Value) { v.SetGrid() }},
})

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
	if l.gridAt < 0 && (!l.isInvalid || len(l.names) == 0 && !w.isShard()) {
		added = append(added, labelColumn("grid"))
	}
	if len(l.names) == 0 && l.hasExpected {
		added = append(added, labelColumn("expected"))
	}
	var own Columns[Record]
	for i, name := range w.namer.names(l.names, added.names()...) {
		if w.opts.Table != nil {
			w.origins[name] = l.names[i]
		}
		own = append(own, Column[Record]{Name: name, Value: func(r *Record, v *field.Value) { v.SetField(&r.Input.Fields[i]) }})
	}
	return slices.Concat(own, added, answerColumns(w.opts.Paths, l.isInvalid || w.isShard()))
}

func answerColumns(withPath, withError bool) (columns Columns[Record]) {
	for _, name := range addedNames {
		if (name != "path" || withPath) && (name != "error" || withError) {
			columns = append(columns, labelColumn(name))
		}
	}
	return columns
}

// choose also takes "grid" for the grid under any name, and the fields of a result row. No column gets both those and the input's.
func (w *Labelled) choose(all Columns[Record]) (Columns[Record], error) {
	chosen := Columns[Record]{}
	for _, name := range w.opts.Fields {
		c, isOwn := all.named(name)
		ours, isOurs := labelColumns.named(name)
		wasOwn, wasSeen := w.isOwn[name]
		meansAnother := isOurs && !slices.Contains(addedNames, name) && !slices.Contains([]string{"id", "grid", "expected"}, name)
		switch {
		case isOwn && meansAnother && wasSeen && !wasOwn:
			return nil, field.Unfit(name, "is not in the earlier records, which have had the "+name+" of their result rows in its place")
		case isOwn:
			chosen, w.isOwn[name] = append(chosen, c), true
		case meansAnother && wasOwn: // this record lacks it
		case isOurs:
			chosen, w.isOwn[name] = append(chosen, ours), wasOwn
		}
	}
	return chosen, nil
}

// Unseen returns the chosen fields that no record has had, if there have been any records.
func (w *Labelled) Unseen() []string {
	return slices.DeleteFunc(slices.Clone(w.opts.Fields), func(name string) bool {
		_, wasSeen := w.isOwn[name]
		return wasSeen || w.columns == nil
	})
}
