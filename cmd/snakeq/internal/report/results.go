package report

import (
	"io"

	"github.com/snakeq/snakeq/enqueue"
)

// Results writes result rows.
type Results struct{ *Writer }

// NewResults returns a writer of result rows.
func NewResults(out io.Writer, format string) Results {
	return Results{New(out, format, "source", "member", "index", "id", "expected",
		"hash", "rows", "cols", "outcome", "moves", "cached", "path", "error")}
}

const flushBytes = 128 << 10

// Write writes rows and flushes them.
func (w Results) Write(rows []enqueue.Row) error {
	for i := range rows {
		r := &rows[i]
		w.Text(r.Source)
		w.Text(r.Member)
		w.IntIf(r.Source != "", r.Index)
		w.Text(r.ID)
		if r.Expected != nil {
			w.Int(*r.Expected)
		} else {
			w.Skip(1)
		}
		if r.Outcome != enqueue.Invalid {
			w.hash(&r.Hash)
		} else {
			w.Skip(1)
		}
		w.IntIf(r.Rows > 0, r.Rows)
		w.IntIf(r.Cols > 0, r.Cols)
		w.Text(string(r.Outcome))
		w.IntIf(r.Answered(), r.Moves)
		w.bool(r.Cached)
		w.Text(r.Path)
		w.Text(r.Error)
		w.End()
		// The system copies a small buffer while it is still in the core's cache.
		if len(w.buf) > flushBytes {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

// IntIf writes a number that may be absent.
func (w *Writer) IntIf(present bool, n int) {
	if present {
		w.Int(n)
	} else {
		w.Skip(1)
	}
}
