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
	if h.hasBackslashes {
		text = newStandardQuotes(text)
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
		if errors.Is(line.Err, csv.ErrQuote) && !h.hasBackslashes {
			line.Err = fmt.Errorf("%w (a quote inside quotes must be doubled, and not follow a backslash)", line.Err)
		} else if line.Err != nil {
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
		var other rowpack.OtherRows
		for _, value := range values {
			other.Add([]byte(value))
		}
		found = []rowpack.Found{{Err: errors.New("the record " + h.rules.NoGrid() + other.Advice())}}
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
