// Package report writes rows as a table, JSON Lines or CSV.
package report

import (
	"encoding/hex"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/grid"
)

// The output formats.
const (
	Table   = "table"
	JSONL   = "jsonl"
	CSV     = "csv"
	Parquet = "parquet" // package output writes it
)

// A Target is where text goes.
type Target struct {
	Out    io.Writer
	Format string
	Width  int // that a table must fit; 0 for any
}

// A Writer takes each row's cells in column order, then End. Nothing is written before Flush.
type Writer struct {
	out    io.Writer
	json   bool
	table  *table
	keys   []string // `,"name":`
	column int
	buf    []byte
	start  int // of the row in buf
}

// New returns a writer of the given columns.
func New(to Target, columns ...string) *Writer {
	w := &Writer{out: to.Out, json: to.Format == JSONL}
	for _, name := range columns {
		w.keys = append(w.keys, `,"`+name+`":`)
	}
	switch to.Format {
	case Table:
		w.table = newTable(columns, to.Width)
	case CSV:
		w.buf = append([]byte(strings.Join(columns, ",")), '\n')
		w.start = len(w.buf)
	}
	return w
}

// begin starts a cell. Each has a separator before it, and End mends the first.
func (w *Writer) begin() {
	switch {
	case w.json:
		w.buf = append(w.buf, w.keys[w.column]...)
	case w.table != nil:
		w.buf = append(w.buf, '\t')
	case w.column > 0:
		w.buf = append(w.buf, ',')
	}
	w.column++
}

// Skip passes over n cells that are absent.
func (w *Writer) Skip(n int) {
	if w.json {
		w.column += n
		return
	}
	for range n {
		w.begin()
	}
}

// Text writes a user's text so that it stays text. An empty one is absent.
func (w *Writer) Text(s string) {
	if s == "" {
		w.Skip(1)
		return
	}
	w.begin()
	switch {
	case w.json:
		w.buf = AppendJSON(w.buf, s)
	case w.table != nil:
		w.buf = append(w.buf, Clean(s)...)
	default:
		w.buf = appendCSV(w.buf, s)
	}
}

// Int writes a number.
func (w *Writer) Int(n int) {
	w.begin()
	w.buf = strconv.AppendInt(w.buf, int64(n), 10)
}

// IntIf writes a number that may be absent.
func (w *Writer) IntIf(present bool, n int) {
	if present {
		w.Int(n)
	} else {
		w.Skip(1)
	}
}

// object writes JSON as it is in JSON Lines, and else as text.
func (w *Writer) object(json string) {
	if !w.json {
		w.Text(json)
		return
	}
	w.begin()
	w.buf = append(w.buf, json...)
}

// Time writes a time in UTC. The zero time is absent.
func (w *Writer) Time(t time.Time) {
	if t.IsZero() {
		w.Skip(1)
		return
	}
	w.Text(t.UTC().Format(time.RFC3339))
}

// trueIf writes true, or a cell that is absent.
func (w *Writer) trueIf(b bool) {
	if b {
		w.bool(b)
	} else {
		w.Skip(1)
	}
}

func (w *Writer) bool(b bool) {
	w.begin()
	w.buf = strconv.AppendBool(w.buf, b)
}

// hash is shortened in a table, which is for reading.
func (w *Writer) hash(h *grid.Hash) {
	w.begin()
	switch {
	case w.json:
		w.buf = append(hex.AppendEncode(append(w.buf, '"'), h[:]), '"')
	case w.table != nil:
		w.buf = hex.AppendEncode(w.buf, h[:6])
	default:
		w.buf = hex.AppendEncode(w.buf, h[:])
	}
}

// End ends a row.
func (w *Writer) End() {
	switch {
	case w.json && len(w.buf) == w.start:
		w.buf = append(w.buf, "{}\n"...)
	case w.json:
		w.buf[w.start] = '{'
		w.buf = append(w.buf, '}', '\n')
	case w.table != nil:
		w.table.add(strings.Split(string(w.buf[1:]), "\t"))
		w.buf = w.buf[:0]
	case len(w.buf) == w.start: // readers pass over an empty line
		w.buf = append(w.buf, `""`+"\n"...)
	default:
		w.buf = append(w.buf, '\n')
	}
	w.column, w.start = 0, len(w.buf)
}

// Flush writes the rows so far.
func (w *Writer) Flush() error {
	if w.table != nil {
		w.buf = w.table.render(w.buf)
	}
	if len(w.buf) == 0 {
		return nil
	}
	_, err := w.out.Write(w.buf)
	w.buf, w.start = w.buf[:0], 0
	return err
}
