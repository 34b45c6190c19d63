package record

import (
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A Sink is what a job makes of its records: result rows, their counts, or a labelled dataset.
type Sink interface {
	Add(r *Record) error
	// Flush and Close are those of its Writer.
	Flush() error
	Close() error
}

// Results is the Sink that writes result rows.
type Results struct {
	Writer
	columns Columns[Record]
	values  []field.Value
}

// NewResults returns a writer of result rows.
func NewResults(to Target, columns Columns[Record]) *Results {
	w, _ := NewWriter(to, columns.Types()) // only a column of the input can be unfit
	return &Results{Writer: w, columns: columns}
}

// Add implements Sink.
func (w *Results) Add(r *Record) error {
	w.values = w.columns.Values(w.values, r)
	return w.Writer.Add(w.values, grid.Grid{})
}
