package gridfile

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
)

// A builder collects the rows of one grid, and remembers its first fault.
type builder struct {
	bits       []byte
	rows, cols int
	line       int // where the grid begins, or where its fault is
	fault      string
}

func (b *builder) reset(line int) { *b = builder{bits: b.bits[:0], line: line} }

func (b *builder) fail(line int, fault string) {
	if b.fault == "" {
		b.line, b.fault = line, fault
	}
}

func (b *builder) add(r *row, line int) {
	if b.rows++; b.rows == 1 {
		b.cols = r.n
	}
	switch {
	case b.fault != "":
	case r.badAt > 0 && (r.bad == "..." || r.bad == "…"):
		b.fail(line, elided)
	case r.badAt > 0 && r.bad == "":
		b.fail(line, fmt.Sprintf("row %d, cell %d is empty", b.rows, r.badAt))
	case r.badAt > 0:
		b.fail(line, fmt.Sprintf("row %d, cell %d holds %q, which is neither free nor a wall", b.rows, r.badAt, r.bad))
	case r.n != b.cols:
		b.fail(line, fmt.Sprintf("row %d has %d cells, row 1 has %d", b.rows, r.n, b.cols))
	default:
		b.bits = append(b.reserve(), r.bits...)
	}
}

// reserve makes room for a row. It doubles, since append's smaller steps would
// leave five times the largest grid behind as garbage.
func (b *builder) reserve() []byte {
	if need := rowBytes(b.cols); cap(b.bits)-len(b.bits) < need {
		b.bits = append(make([]byte, 0, 2*len(b.bits)+need), b.bits...)
	}
	return b.bits
}

// addPacked adds the row that text begins with if it has the form f, and reports whether it did.
func (b *builder) addPacked(text []byte, f *rowForm) bool {
	bits, rows := f.appendRows(b.reserve(), text, 1)
	if b.rows += rows; b.fault == "" {
		b.bits = bits
	}
	return rows == 1
}

const (
	elided      = `cells were left out ("..."), as NumPy does when it prints a large array: save it with numpy.save`
	tooManyRows = "the grid has more than 16384 rows, over the size limit"
	tooManyCols = "a row has more than 16384 cells, over the size limit"
)

// result returns the grid, or its fault without the line.
func (b *builder) result() (grid.Grid, string) {
	if b.fault != "" {
		return grid.Grid{}, b.fault
	}
	g, err := grid.FromBits(b.rows, b.cols, b.bits)
	if err != nil {
		return g, err.Error()
	}
	return g, ""
}

func (b *builder) record() Record {
	g, fault := b.result()
	return Record{Grid: g, Err: atLine(b.line, fault)}
}

// atLine returns nil for no fault.
func atLine(line int, fault string) error {
	if fault == "" {
		return nil
	}
	return fmt.Errorf("line %d: %s", line, fault)
}

// checkHeader checks a size that a header claims, before anything is allocated for it.
func checkHeader(rows, cols int) error {
	if rows > grid.MaxSide || cols > grid.MaxSide {
		return limitError{"header: " + grid.CheckSize(rows, cols).Error()}
	}
	return nil
}

func rowBytes(cols int) int { return (cols + 7) / 8 }
