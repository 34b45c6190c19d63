package table

import (
	"bytes"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// HasDrawing reports whether a text has two rows, one below the other, outside any bracket. A rule of #### is no drawing.
func HasDrawing(text []byte, symbols *rowpack.Symbols) bool {
	if !bytes.ContainsAny(text, "\r\n") {
		return false
	}
	l := newLine(symbols)
	var depth, widthAbove int
	var hasFreeCell bool
	for lines := newLines(bytes.NewReader(text), symbols); lines.ok; lines.next() {
		count := func(c byte) int { return bytes.Count(lines.text, []byte{c}) }
		depth = max(depth+count('[')+count('{')-count(']')-count('}'), 0)
		width := 0
		if depth == 0 && !bytes.ContainsAny(lines.text, `[]{}()"'`) {
			if l.read(lines.text, 0); l.row.Valid() {
				width = l.row.Cells
			}
		}
		hasFreeCell = hasFreeCell && width == widthAbove || width > 0 && l.row.HasFreeCell()
		if width > 1 && width == widthAbove && hasFreeCell {
			return true
		}
		widthAbove = width
	}
	return false
}

// IsBracketed reports whether a text's grids are to be looked for in its brackets, and if so, whether it has a drawing too.
// Beside a drawing, coordinates do not count.
func IsBracketed(text []byte, symbols *rowpack.Symbols) (isBracketed, hasDrawing bool) {
	if !symbols.HoldsBrackets(text) {
		return false, false
	}
	hasDrawing = HasDrawing(text, symbols)
	return !hasDrawing || symbols.HoldsBrackets(rowpack.WithoutCoordinates(text)), hasDrawing
}
