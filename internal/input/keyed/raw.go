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

// skipRecord reads a record of any length. It returns how each value begins, which is enough for a key, and the number of lines.
func (h *Header) skipRecord(in io.ByteReader) (values []string, lines int) {
	var value []byte
	isQuoted, isInQuotes := false, false
	for c, err := in.ReadByte(); err == nil; c, err = in.ReadByte() { // the next record meets an error again
		if c == '\n' {
			lines++
		}
		switch {
		case c == '"' && (isQuoted || len(value) == 0):
			isQuoted, isInQuotes = true, !isInQuotes
		case !isInQuotes && c == '\n' && len(values)+len(value) > 0:
			return append(values, string(value)), lines
		case !isInQuotes && (c == '\n' || c == '\r'):
		case !isInQuotes && rune(c) == h.sep && len(values) < len(h.names):
			values, value, isQuoted = append(values, string(value)), value[:0], false
		case len(value) < maxID:
			value = append(value, c)
		}
	}
	return append(values, string(value)), lines
}
