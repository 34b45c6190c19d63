package report

import (
	"github.com/snakeq/snakeq/cmd/snakeq/internal/judge"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
)

// A Page is some rows. For label and check, it also has the record of each, and for check its ruling.
type Page struct {
	Rows    []enqueue.Row
	Records []gridfile.Record
	Rulings []judge.Ruling
}

// A Sink is where the rows of a job go.
type Sink interface {
	Add(p *Page, i int) error
	// Flush comes after each page, and Close after the last.
	Flush() error
	Close() error
}

// Results is the Sink that writes result rows.
type Results struct {
	*Writer
	columns []Column
}

// NewResults returns a writer of result rows.
func NewResults(to Target, columns []Column) *Results {
	var names []string
	for _, c := range columns {
		names = append(names, c.Type().Name)
	}
	return &Results{New(to, names...), columns}
}

const flushBytes = 128 << 10

// Add implements Sink.
func (w *Results) Add(p *Page, i int) error {
	r := &p.Rows[i]
	for _, c := range w.columns {
		switch {
		case c == hash && hasHash(r):
			w.hash(&r.Hash)
		case c == hash:
			w.Skip(1)
		case c == cached:
			w.bool(r.Cached)
		case c == verdict:
			w.Text(string(p.Rulings[i].Verdict))
		case c == reason:
			w.Text(p.Rulings[i].Reason)
		case columnTypes[c].Kind == field.Int:
			n, isThere := c.number(r)
			w.IntIf(isThere, n)
		default:
			w.Text(c.text(r))
		}
	}
	w.End()
	// The system copies a small buffer while it is still in the core's cache.
	if len(w.buf) > flushBytes {
		return w.Flush()
	}
	return nil
}

// Write writes rows and flushes them.
func (w *Results) Write(rows []enqueue.Row) error {
	p := Page{Rows: rows}
	for i := range rows {
		if err := w.Add(&p, i); err != nil {
			return err
		}
	}
	return w.Flush()
}

// Close implements Sink. A CSV of no rows still has its header.
func (w *Results) Close() error { return w.Flush() }
