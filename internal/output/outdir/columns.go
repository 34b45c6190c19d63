package outdir

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// Readers such as DuckDB take a folder's columns and types from its first file, and cast the others to them.
// So the tables of one folder must agree, although each is written from its own input alone.

// A table is an output in a format that has columns.
type table struct {
	out     task.Output
	receipt *Receipt
	// isOfJob is false if the receipt only has what the output's owner says.
	isOfJob bool
}

func (t *table) hasRows() bool { return t.receipt.written().Grids > 0 }

// alignColumns gives the tables without rows the columns of the others. It describes how those others differ.
func (j *Job) alignColumns(ctx context.Context, folder *Folder, others []*otherOutput) (clashes []string, _ error) {
	for _, format := range record.Formats {
		tables := j.tablesIn(format, others)
		first := slices.IndexFunc(tables, (*table).hasRows)
		if first < 0 {
			continue
		}
		model, isNamed := tables[first], map[string]bool{}
		var empty []*table
		for _, t := range tables {
			column, how := folder.difference(model, t, format)
			switch {
			case how == "":
			case !t.hasRows():
				empty = append(empty, t)
			case !isNamed[column] && len(isNamed) < record.MaxNamed:
				isNamed[column] = true
				clashes = append(clashes, fmt.Sprintf("the column %.60q %s", column, how))
			}
		}
		if err := folder.rewriteEmpty(ctx, empty, model, format); err != nil {
			return nil, err
		}
	}
	return clashes, nil
}

// tablesIn returns those of a format, in the order of their names.
func (j *Job) tablesIn(format record.Format, others []*otherOutput) (tables []*table) {
	for _, in := range j.inputs {
		if in.receipt.OutputStamp != "" {
			tables = append(tables, &table{out: in.Output, receipt: in.receipt, isOfJob: true})
		}
	}
	for _, other := range others {
		o := other.owner
		said := &Receipt{Input: string(o.Input), Counts: record.Counts{Grids: o.Rows}, Columns: o.Columns}
		tables = append(tables, &table{out: task.Output{Name: other.name}, receipt: said})
	}
	tables = slices.DeleteFunc(tables, func(t *table) bool {
		own, _ := record.FormatOf(t.out.Name)
		return own.Name != format.Name || t.receipt.Columns == nil
	})
	slices.SortFunc(tables, func(a, b *table) int { return strings.Compare(a.out.Name, b.out.Name) })
	return tables
}

// difference returns the first column in which two tables differ, and how. Both are empty if they agree.
func (f *Folder) difference(a, b *table, format record.Format) (column, how string) {
	if slices.Equal(a.receipt.Columns, b.receipt.Columns) {
		return "", ""
	}
	for _, pair := range [][2]*table{{a, b}, {b, a}} {
		one, other := pair[0].receipt.Columns, pair[1].receipt.Columns
		oneName, otherName := f.show(pair[0].out.Name), f.show(pair[1].out.Name)
		for _, c := range one {
			at := slices.IndexFunc(other, func(h record.Heading) bool { return h.Name == c.Name })
			if at < 0 {
				return c.Name, fmt.Sprintf("is in %s, but not in %s", oneName, otherName)
			}
			if other[at].Type != c.Type {
				return c.Name, fmt.Sprintf("is %s in %s, but %s in %s", c.Type, oneName, other[at].Type, otherName)
			}
		}
	}
	for i, c := range a.receipt.Columns {
		if format.IsReadByPlace && c != b.receipt.Columns[i] {
			return c.Name, fmt.Sprintf("is number %d in %s, but not in %s", i+1, f.show(a.out.Name), f.show(b.out.Name))
		}
	}
	return "", ""
}

// rewriteEmpty gives tables without rows the columns of a model.
func (f *Folder) rewriteEmpty(ctx context.Context, empty []*table, model *table, format record.Format) error {
	if len(empty) == 0 {
		return nil
	}
	content, err := f.withoutRows(ctx, model, format)
	if err != nil {
		return err
	}
	return inParallel(ctx, empty, func(ctx context.Context, t *table) error {
		d, err := f.newDraft(ctx, t.out.Name)
		if err != nil {
			return err
		}
		defer d.Abort()
		_, _ = d.Write(content) // publish repeats its error
		t.receipt.Columns = model.receipt.Columns
		if err := d.publish(ctx, t.receipt); err != nil || !t.isOfJob {
			return err
		}
		return f.writeReceipt(ctx, t.out, t.receipt)
	})
}

// withoutRows returns the bytes that a table would have if it had none.
func (f *Folder) withoutRows(ctx context.Context, t *table, format record.Format) ([]byte, error) {
	file, stamp, err := f.openOutput(ctx, t.out.Name)
	if file == nil {
		return nil, cmp.Or(err, f.cannotRead(t.out.Name, fs.ErrNotExist))
	}
	defer file.Close()
	content, err := format.WithoutRows(file, stamp.Size, t.receipt.Columns)
	if err != nil {
		return nil, f.cannotRead(t.out.Name, err)
	}
	return content, nil
}
