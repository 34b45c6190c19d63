package record

import (
	"io"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// jsonLines has one object to a line, without the values that are absent.
type jsonLines struct {
	buffer
	columns []field.Type
	keys    []string // `,"name":`
}

func (w *jsonLines) SetColumns(columns []field.Type) error {
	w.columns, w.keys = columns, w.keys[:0]
	for _, c := range columns {
		w.keys = append(w.keys, ","+string(appendString(nil, c.Name))+":")
	}
	return checkNames(columns)
}

func (w *jsonLines) Add(values []Value, g grid.Grid) error {
	for i := range values {
		if values[i].kind != fieldValue {
			continue
		}
		if err := checkFit(w.columns[i].Name, values[i].field, JSONL); err != nil {
			return err
		}
	}
	if err := w.addObject(values, g); err != nil {
		return err
	}
	w.buf = append(w.buf, '\n')
	return w.flushIfFull()
}

func (w *jsonLines) addObject(values []Value, g grid.Grid) error {
	w.buf = append(w.buf, '{')
	withoutComma := 1
	for i := range values {
		v := &values[i]
		if v.kind == absent {
			continue
		}
		w.buf, withoutComma = append(w.buf, w.keys[i][withoutComma:]...), 0
		if v.kind != fieldValue {
			w.buf = v.appendJSON(w.buf)
		} else if err := w.addField(v.field.JSON, g, appendEscaped); err != nil {
			return err
		}
	}
	w.buf = append(w.buf, '}')
	return nil
}

// GridLines writes JSON Lines of bare grids.
type GridLines struct{ buffer }

// NewGridLines returns such a writer.
func NewGridLines(out io.Writer) *GridLines { return &GridLines{buffer{out: out}} }

// Add writes one line.
func (w *GridLines) Add(g grid.Grid) error {
	err := w.addCells(g)
	w.buf = append(w.buf, '\n')
	return err
}
