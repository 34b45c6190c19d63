package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
)

// CheckedColumns are those that a row of check has unless others are chosen.
var CheckedColumns = slices.Concat(RowColumns, Columns[Record]{
	{"verdict", field.String, func(r *Record, v *field.Value) { v.SetText(string(r.Verdict)) }},
	{"reason", field.String, func(r *Record, v *field.Value) { v.SetText(r.Reason) }},
})

var allCheckedColumns = slices.Concat(CheckedColumns, optionalColumns, Columns[Record]{
	{"claim", field.String, func(r *Record, v *field.Value) { v.SetText(r.Claim) }},
	{"sample", field.Int, func(r *Record, v *field.Value) { v.SetIntIf(r.HasClaim, r.Sample) }},
})

// OwnFields returns the names among those chosen for check that mean fields of the input's records.
func OwnFields(chosen []string) []string {
	return slices.DeleteFunc(append([]string{}, chosen...), func(name string) bool {
		_, isOurs := allCheckedColumns.named(name)
		return isOurs
	})
}

// Checked is the Sink that writes the rows of check. Each record must have its Input.
type Checked struct {
	Writer
	format  string
	columns Columns[Record]
	values  []field.Value
	unseen  []string
}

// NewChecked returns a writer of the chosen fields, or of the usual ones for nil.
// In Parquet, rows with the input's own fields wait in a temporary file, until their types are known.
func NewChecked(to Target, chosen []string) (*Checked, error) {
	w := &Checked{format: to.Format, unseen: OwnFields(chosen)}
	if chosen == nil {
		w.columns = CheckedColumns
	}
	for _, name := range chosen {
		c, isOurs := allCheckedColumns.named(name)
		if !isOurs {
			c = Column[Record]{Name: name, Value: func(r *Record, v *field.Value) { w.setOwn(name, r, v) }}
		}
		w.columns = append(w.columns, c)
	}
	if to.Format != Parquet || len(w.unseen) == 0 {
		var err error
		w.Writer, err = NewWriter(to, w.columns.Types())
		return w, err
	}
	spool, err := newSpool(to, chosen, func(columns []field.Type) (Writer, error) { return NewWriter(to, columns) })
	if err != nil {
		return nil, err
	}
	w.Writer = spool
	return w, spool.SetColumns(w.columns.Types())
}

// setOwn also takes input_NAME, for a field whose name is one of ours.
func (w *Checked) setOwn(name string, r *Record, v *field.Value) {
	f := field.Named(r.Input.Fields, name)
	if base, hasPrefix := strings.CutPrefix(name, renamedPrefix); f == nil && hasPrefix {
		f = field.Named(r.Input.Fields, base)
	}
	switch {
	case f == nil:
		return
	case w.format == CSV && checkCSV(name, f) != nil: // a model's text must not end the job
		v.SetText(string(field.Unquote(f.JSON)))
	default:
		v.SetField(f)
	}
	w.unseen = slices.DeleteFunc(w.unseen, func(other string) bool { return other == name })
}

// Add implements Sink.
func (w *Checked) Add(r *Record) error {
	if err := w.add(r); err != nil {
		return fmt.Errorf("%s: %w", Place(r.Source, r.Member, r.Index, r.ID), err)
	}
	return nil
}

func (w *Checked) add(r *Record) error {
	w.values = w.columns.Values(w.values, r)
	for i, v := range w.values {
		if v.Kind != field.FieldValue || w.format != CSV { // the writers of JSON Lines and Parquet check for themselves
			continue
		}
		if err := csvCapacity.Check(w.columns[i].Name, v.Field); err != nil {
			return err
		}
	}
	return w.Writer.Add(w.values, r.Input.Grid)
}

// Unseen returns the chosen fields that no record has had, if there have been any records.
func (w *Checked) Unseen() []string {
	if w.values == nil {
		return nil
	}
	return w.unseen
}
