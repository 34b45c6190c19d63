package table

import (
	"bytes"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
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

// IsOnlyDrawn is for a text that holds brackets. It reports whether those are only coordinates, beside a drawing.
func IsOnlyDrawn(text []byte, symbols *rowpack.Symbols) bool {
	return HasDrawing(text, symbols) && !symbols.HoldsBrackets(rowpack.WithoutCoordinates(text))
}
