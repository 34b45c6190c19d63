package keyed

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A Line is one record of the file, whose values are valid until the next.
type Line struct {
	Number int
	Values []string // after an error, as far as they can be told
	Err    error    // of its syntax, or for too few or too many values
}

var errLongRecord = errors.New("a record is longer than 32 MB, over the limit")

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
	raw := &rawRecords{in: budget}
	r := h.newReader(raw)
	if _, err := r.Read(); err != nil {
		return err
	}
	above := h.lines // the lines before the first that r has read
	for line := (Line{Number: h.lines + 1}); ; {
		budget.N = rowpack.MaxToken
		raw.dropBefore(r.InputOffset())
		values, err := r.Read()
		text := raw.upTo(r.InputOffset())
		var syntax *csv.ParseError
		switch {
		case budget.N == 0 && !h.skipsLongRecords:
			return rowpack.PastLimit(line.Number+1, errLongRecord.Error())
		case budget.N == 0:
			rest := bufio.NewReader(io.MultiReader(&raw.text, budget.R))
			short, lineEnds := h.skipRecord(rest)
			above = line.Number + lineEnds
			line = Line{Number: line.Number + 1, Values: short, Err: errLongRecord}
			budget.R, raw = rest, &rawRecords{in: budget}
			r = h.newReader(raw)
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			line = Line{Number: above + syntax.StartLine, Values: h.readAnyhow(text), Err: syntax.Err}
		case err != nil:
			return err
		default:
			number, _ := r.FieldPos(0)
			line = Line{Number: above + number, Values: withLineEndsOf(text, values)}
			if len(values) < len(h.names) || slices.ContainsFunc(values[len(h.names):], isFilled) {
				line.Err = fmt.Errorf("the record has %d fields, and the header %d", len(values), len(h.names))
			}
		}
		if errors.Is(line.Err, csv.ErrQuote) && !h.hasBackslashes {
			line.Err = fmt.Errorf("%w (a quote inside quotes must be doubled, and not follow a backslash)", line.Err)
		} else if line.Err != nil && !errors.Is(line.Err, errLongRecord) {
			line.Err = fmt.Errorf("%w (a %s with commas needs quotes)", line.Err, what)
		}
		if err := out(line); err != nil {
			return err
		}
	}
}

func isFilled(value string) bool { return strings.TrimSpace(value) != "" }

// surplusName is that of the field that has the values of a line for which the header has no names.
const surplusName = "extra_cells"

// Fields returns the values of a line under their names.
func (h *Header) Fields(values []string) []field.Field {
	fields := make([]field.Field, min(len(h.names), len(values)))
	for i := range fields {
		fields[i] = field.Text(field.Unguard(h.names[i]), field.Unguard(values[i]))
	}
	if surplus := values[len(fields):]; slices.ContainsFunc(surplus, isFilled) {
		list := []byte{'['}
		for _, value := range surplus {
			list = append(field.AppendText(list, value), ',')
		}
		list[len(list)-1] = ']'
		fields = append(fields, field.Field{Name: surplusName, JSON: list})
	}
	return fields
}

// Read reads the grids of the file whose head has this header.
func (h *Header) Read(in *bufio.Reader, head []byte, readCell CellReader, out rowpack.Sink) error {
	return h.Lines(in, head, "grid", func(line Line) error {
		if line.Values != nil && !slices.ContainsFunc(line.Values, isFilled) { // a spreadsheet's empty row
			return nil
		}
		f := h.record(line, readCell)
		if f.Err != nil {
			f.Grid, f.Err = grid.Grid{}, rowpack.AtLine(line.Number, f.Err.Error())
		}
		return out(f)
	})
}

func (h *Header) record(line Line, readCell CellReader) rowpack.Found {
	var labels Labels
	for i, kind := range h.kinds[:min(len(h.kinds), len(line.Values))] {
		if line.Err == nil || kind == ID { // the values of a damaged line may be in the wrong columns
			labels.Set(kind, []byte(field.Unguard(line.Values[i])))
		}
	}
	found, column := rowpack.Found{Err: line.Err}, -1
	if line.Err == nil {
		found, column = h.grid(line.Values, readCell)
	}
	labels.Label(&found)
	if h.rules.KeepFields != "" {
		found.Fields = h.keptFields(line.Values, column)
	}
	return found
}

func (h *Header) keptFields(values []string, gridColumn int) []field.Field {
	// Under just any name, a value may say more than its grid, so it stays.
	isReplaced := gridColumn >= 0 && !h.rules.KeepGrid && h.kinds[gridColumn] != Other
	if isReplaced {
		values[gridColumn] = "" // its text is not needed
	}
	fields := h.Fields(values)
	if isReplaced {
		fields[gridColumn].JSON = field.Grid
	} else if gridColumn >= 0 {
		fields[gridColumn].KeepsGrid = h.rules.KeepGrid
	}
	return fields
}

// grid reads the columns of the best kind that has any matrix. It also returns which has the one grid, or -1.
func (h *Header) grid(values []string, readCell CellReader) (found rowpack.Found, column int) {
	column = -1
	for _, wanted := range []Kind{Grid, UsualGrid, Other} {
		isEmpty := false
		for i, kind := range h.kinds {
			if kind != wanted {
				continue
			}
			isEmpty = isEmpty || kind == UsualGrid && !isFilled(values[i])
			if kind != Grid && !HasSeveralParts([]byte(values[i])) {
				continue
			}
			for _, more := range readCell([]byte(values[i])) {
				if column < 0 {
					found, column = more, i
				} else if !AreOneGrid(&found, &more) {
					return rowpack.Found{Err: errors.New(Several(h.names[column], h.names[i])), IsLikeGrid: true}, -1
				}
			}
		}
		if column >= 0 {
			found.IsLikeGrid = found.IsLikeGrid || wanted != Other && HasSeveralParts([]byte(values[column]))
			return found, column
		}
		if isEmpty || h.rules.Key != "" || slices.Contains(h.kinds, Grid) {
			break
		}
	}
	var other rowpack.OtherRows
	for _, value := range values {
		other.Add([]byte(value))
	}
	return rowpack.Found{Err: errors.New("the record " + h.rules.NoGrid() + other.Advice())}, -1
}

// crToLF is for lines that end in CR alone, which encoding/csv does not know.
type crToLF struct{ io.Reader }

func (r crToLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
