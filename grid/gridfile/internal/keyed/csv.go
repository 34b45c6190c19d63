package keyed

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/internal/field"
)

// A Header begins a CSV file that has one record to a line, with its grid in a column.
type Header struct {
	rules        Rules
	sep          rune
	names        []string
	kinds        []Kind
	start, lines int // of the text above it
}

// So many lines may stand above a header. They are fewer where no grid confirms it.
const maxTitles, maxFieldsTitles = 20, 5

// FindHeader looks for a header with a name that it knows, above a record with a grid.
// holdsGrid tells whether a value is one.
func FindHeader(head []byte, rules Rules, holdsGrid func(value []byte) bool) (Header, bool) {
	return findHeader(head, rules, maxTitles, func(h *Header, below []byte) bool {
		return slices.ContainsFunc(h.kinds, func(k Kind) bool { return k != Other }) && h.hasRecord(below, holdsGrid)
	})
}

// FindFieldsHeader looks for a header that names one of the fields to keep.
func FindFieldsHeader(head []byte, rules Rules) (Header, bool) {
	return findHeader(head, rules, maxFieldsTitles, func(h *Header, _ []byte) bool { return slices.ContainsFunc(h.names, rules.Keeps) })
}

// LoneHeader returns the columns of a text that has nothing but a header with a name that it knows, or nil.
func LoneHeader(text []byte, rules Rules) []field.Field {
	h, found := findHeader(append(slices.Clip(text), '\n'), rules, 1, func(h *Header, below []byte) bool {
		return len(bytes.TrimSpace(below)) == 0 && slices.ContainsFunc(h.kinds, func(k Kind) bool { return k != Other })
	})
	if !found {
		return nil
	}
	return h.Fields(make([]string, len(h.names)))
}

func findHeader(head []byte, rules Rules, titles int, isHeader func(h *Header, below []byte) bool) (Header, bool) {
	if !bytes.Contains(head, []byte("\n")) {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	h := Header{rules: rules}
	for ; h.lines < titles; h.lines++ {
		line, rest, ended := bytes.Cut(head[h.start:], []byte("\n"))
		if !ended || rules.Symbols.HoldsBrackets(line) || bytes.ContainsAny(line, "{") {
			break
		}
		h.readNames(line)
		if isHeader(&h, rest) {
			return h, true
		}
		h.start += len(line) + 1
	}
	return Header{}, false
}

func (h *Header) newReader(in io.Reader) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = h.sep, -1, true
	r.TrimLeadingSpace = h.sep != '\t'
	return r
}

func (h *Header) readNames(line []byte) {
	h.sep = rune(rowpack.Separator(line))
	if h.sep == ' ' {
		h.sep = ','
	}
	h.names, _ = h.newReader(bytes.NewReader(line)).Read() // an error leaves too few names
	h.kinds = h.kinds[:0]
	for _, name := range h.names {
		h.kinds = append(h.kinds, h.rules.KindOf(bytes.TrimSpace([]byte(name))))
	}
}

// hasRecord reports whether the text below the header is records.
func (h *Header) hasRecord(text []byte, holdsGrid func([]byte) bool) bool {
	// Grids that lack their quotes must be refused, or their answers would be lost.
	mustBeRecords := slices.Contains(h.kinds, Grid) || slices.ContainsFunc(h.kinds, Kind.IsAnswer)
	if h.lines == 0 && len(h.kinds) > 1 && mustBeRecords && h.rules.Symbols.HoldsBrackets(text) {
		return true
	}
	r := h.newReader(bytes.NewReader(text))
	r.LazyQuotes = true // the head may end inside a grid
	for range maxTitles {
		start := r.InputOffset()
		values, err := r.Read()
		if err != nil {
			break
		}
		// A grid without quotes falls into pieces, unless the separator is none of its own.
		isQuoted := bytes.Contains(text[start:r.InputOffset()], []byte(`"`))
		fits := len(values) == len(h.kinds) && (isQuoted || h.sep != ',') || isQuoted && r.InputOffset() == int64(len(text))
		if fits && slices.ContainsFunc(values, func(value string) bool { return holdsGrid([]byte(value)) }) {
			return true
		}
	}
	return false
}

// A Line is one record of the file, whose values are valid until the next.
type Line struct {
	Number int
	Values []string
	Err    error // of its syntax, or for too few or too many values
}

// Lines reads the records of the file whose head has this header. what names the kind of value that may have commas.
func (h *Header) Lines(in *bufio.Reader, head []byte, what string, out func(Line) error) error {
	var text io.Reader = in
	if !bytes.Contains(head, []byte("\n")) {
		text = crToLF{in}
	}
	_, _ = in.Discard(h.start) // it is in the buffer
	budget := &io.LimitedReader{R: text, N: rowpack.MaxToken}
	r := h.newReader(budget)
	if _, err := r.Read(); err != nil {
		return err
	}
	for line := (Line{Number: h.lines + 1}); ; {
		budget.N = rowpack.MaxToken
		values, err := r.Read()
		var syntax *csv.ParseError
		switch {
		case budget.N == 0:
			return rowpack.PastLimit(line.Number+1, "a record is longer than 32 MB, over the limit")
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			line = Line{Number: h.lines + syntax.StartLine, Err: syntax.Err}
		case err != nil:
			return err
		default:
			number, _ := r.FieldPos(0)
			line = Line{Number: h.lines + number, Values: values}
			if len(values) < len(h.names) || slices.ContainsFunc(values[len(h.names):], isFilled) {
				line.Err = fmt.Errorf("the record has %d fields, and the header %d", len(values), len(h.names))
			}
		}
		if line.Err != nil {
			line.Err = fmt.Errorf("%w (a %s with commas needs quotes)", line.Err, what)
		}
		if err := out(line); err != nil {
			return err
		}
	}
}

func isFilled(value string) bool { return value != "" }

// Fields returns the values of a line under their names.
func (h *Header) Fields(values []string) []field.Field {
	fields := make([]field.Field, min(len(h.names), len(values)))
	for i := range fields {
		fields[i] = field.Text(h.names[i], field.Unguard(values[i]))
	}
	return fields
}

// Read reads the grids of the file whose head has this header.
func (h *Header) Read(in *bufio.Reader, head []byte, readCell CellReader, out rowpack.Sink) error {
	return h.Lines(in, head, "grid", func(line Line) error {
		for _, f := range h.record(line, readCell) {
			if f.Err != nil {
				f.Grid, f.Err = grid.Grid{}, rowpack.AtLine(line.Number, f.Err.Error())
			}
			if err := out(f); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Header) record(line Line, readCell CellReader) []rowpack.Found {
	values := line.Values
	switch {
	case values != nil && !slices.ContainsFunc(values, isFilled): // a spreadsheet's empty row
		return nil
	case line.Err != nil:
		return []rowpack.Found{{Err: line.Err}}
	}
	var labels Labels
	for i, kind := range h.kinds {
		labels.Set(kind, []byte(values[i]))
	}
	found, column := h.grids(values, readCell)
	if len(found) != 1 || h.kinds[column] == Other && !h.rules.KeepGrid {
		column = -1 // under just any name, a value may say more than its grid, so it stays
	}
	switch {
	case len(found) == 0:
		found = []rowpack.Found{{Err: errors.New("the record " + h.rules.NoGrid())}}
	case len(found) > 1 && labels.HasAnswer():
		found = []rowpack.Found{{Err: errors.New(Several(len(found)))}}
	}
	if len(found) == 1 {
		labels.Label(&found[0])
	}
	h.keepFields(found, values, column)
	return found
}

func (h *Header) keepFields(found []rowpack.Found, values []string, gridColumn int) {
	if h.rules.KeepFields == "" {
		return
	}
	if gridColumn >= 0 && !h.rules.KeepGrid {
		values[gridColumn] = "" // its text is not needed
	}
	fields := h.Fields(values)
	switch {
	case gridColumn < 0:
	case h.rules.KeepGrid:
		fields[gridColumn].KeepsGrid = true
	default:
		fields[gridColumn].JSON = field.Grid
	}
	for i := range found {
		found[i].Fields = fields
	}
}

// grids reads the columns of the best kind that has any. It also returns the last of them that had a grid.
func (h *Header) grids(values []string, readCell CellReader) (found []rowpack.Found, column int) {
	for _, wanted := range []Kind{Grid, UsualGrid, Other} {
		isEmpty := false
		for i, kind := range h.kinds {
			if kind == wanted && (kind == Grid || values[i] == "" || HasSeveralParts([]byte(values[i]))) {
				if more := readCell([]byte(values[i])); len(more) > 0 {
					found, column = append(found, more...), i
				}
				isEmpty = isEmpty || kind == UsualGrid && values[i] == ""
			}
		}
		if len(found) > 0 || isEmpty || h.rules.Key != "" || slices.Contains(h.kinds, Grid) {
			break
		}
	}
	return found, column
}

// crToLF is for lines that end in CR alone, which encoding/csv does not know.
type crToLF struct{ io.Reader }

func (r crToLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
