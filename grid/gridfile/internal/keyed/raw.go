package keyed

import (
	"bytes"
	"io"
	"strings"
)

// This file gets back what encoding/csv drops of a record.

// rawRecords keeps the text that has been read through it, from the start of the current record on.
type rawRecords struct {
	in     io.Reader
	text   bytes.Buffer
	offset int64 // of that
}

func (r *rawRecords) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	r.text.Write(p[:n])
	return n, err
}

func (r *rawRecords) dropBefore(offset int64) {
	r.text.Next(int(offset - r.offset))
	r.offset = offset
}

func (r *rawRecords) upTo(offset int64) []byte { return r.text.Bytes()[:offset-r.offset] }

// readAnyhow returns the values of a record whose quotes are wrong.
func (h *Header) readAnyhow(text []byte) []string {
	r := h.newReader(bytes.NewReader(bytes.TrimRight(text, "\r\n")))
	r.LazyQuotes = true
	values, _ := r.Read() // memory cannot fail, and nor can lazy quotes
	return values
}

// withLineEndsOf gives values their CRLF again, which encoding/csv makes LF even inside quotes.
func withLineEndsOf(text []byte, values []string) []string {
	if text = bytes.Trim(text, "\r\n"); !bytes.Contains(text, []byte("\r\n")) {
		return values
	}
	for i, value := range values {
		lines := strings.Split(value, "\n")
		for k := range len(lines) - 1 {
			var before []byte
			if before, text, _ = bytes.Cut(text, []byte("\n")); bytes.HasSuffix(before, []byte("\r")) {
				lines[k] += "\r"
			}
		}
		values[i] = strings.Join(lines, "\n")
	}
	return values
}
