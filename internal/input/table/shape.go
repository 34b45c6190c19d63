package table

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A tableLine is a line, read as a row.
type tableLine struct {
	rowpack.Fields
	row  rowpack.Row
	text []byte
}

func newLine(symbols *rowpack.Symbols) tableLine {
	return tableLine{Fields: rowpack.Fields{Whole: symbols.HaveSeparator()}, row: rowpack.Row{Symbols: symbols}}
}

func (l *tableLine) read(text []byte, skip int) {
	l.text = text
	l.Split(text)
	l.Parse(&l.row, skip)
}

// A shape is how the rows of a grid are written.
type shape struct {
	sep   byte
	width int
}

func (l *tableLine) shape() shape { return shape{l.Sep, l.row.Cells} }

// isMostlyCells reports whether the line is a row beyond doubt, though it may be damaged.
func (l *tableLine) isMostlyCells() bool {
	n, good := l.row.Cells, l.row.Good()
	isAllNumbers, isTwoThirdsGood := good+l.row.Numbers == n, n >= 3 && 3*good >= 2*n
	return n > 0 && (l.row.Valid() || isAllNumbers || isTwoThirdsGood)
}

// isRow tells a row, however damaged, from a title or a note beside rows of a shape.
// In doubt it is a row: that gives an error, where a title would give the answer to another grid.
func (l *tableLine) isRow(beside shape) bool { return l.hasCellsOf(beside) || l.hasShape(beside) }

// cutRow finds a row in a bracket that is never closed.
var cutRow = rowpack.Pattern(`^\s*[\[({][\s'"]*([01#.]|(?i:true|false))[^\])}]*$`)

// blockRow finds a row of any width that has blocks or squares, and else only cells.
var blockRow = rowpack.Pattern(`^[\s01#.]*([\x{2580}-\x{25A1}\x{2B1B}\x{2B1C}\x{1F7E5}-\x{1F7EB}]\x{FE0F}?[\s01#.]*)+$`)

func (l *tableLine) hasCellsOf(s shape) bool {
	n, good := l.row.Cells, l.row.Good()
	switch {
	case n == 0: // an index and nothing else
		return len(l.List) == 0 || rowpack.IsDigit(l.List[0][0])
	case l.isMostlyCells() || cutRow().Match(l.text):
		return true
	case s.sep == 0 && s.width > 0 && blockRow().Match(l.text):
		return true
	case s.sep == 0 && l.Sep != 0: // a good row with a word or a space beside it
		return slices.ContainsFunc(l.List, func(field []byte) bool {
			return len(field) == s.width && len(bytes.Trim(field, "01#.")) == 0
		})
	}
	return s.sep == l.Sep && (l.row.Digits > 0 || n > 2) && 2*good >= max(n, s.width)
}

// usualTitle is what may stand beside a grid even if it is just as wide.
var usualTitle = rowpack.Pattern("^(?i:```|(# ?)?(grid|maze|board|map|matrix|level|case|test|input|example|plan|title)s?([^a-z]|$))")

// hasShape reports whether the line would fit among the rows, whatever its symbols are.
func (l *tableLine) hasShape(s shape) bool {
	text := bytes.TrimSpace(l.text)
	switch {
	case s.width == 0 || len(text) == 0 || usualTitle().Match(text) && l.row.Digits < 2:
		return false
	case s.sep == 0:
		return l.row.Cells == s.width && l.Sep == 0 || isAsWide(text, s.width) || isAsWide(l.text, s.width)
	case l.Sep == 0:
		return isAsWide(text, s.width) && !bytes.ContainsFunc(text, unicode.IsLetter)
	}
	return l.row.Cells == s.width && !l.isWords()
}

// isAsWide counts both characters and the columns that they take.
func isAsWide(text []byte, width int) bool {
	const longestCharacter = 32
	return len(text) >= width && len(text) <= longestCharacter*width &&
		(uniseg.GraphemeClusterCount(string(text)) == width || uniseg.StringWidth(string(text)) == width)
}

// isWords reports whether the fields are a sentence or the names of columns. Those differ from each other, as cells do not.
func (l *tableLine) isWords() bool {
	seen, hasWord := map[string]bool{}, false
	for _, field := range l.List {
		if seen[string(field)] {
			return false
		}
		seen[string(field)] = true
		hasWord = hasWord || len(bytes.Runes(field)) > 1 && bytes.ContainsFunc(field, unicode.IsLetter)
	}
	_, isSeries := series(l.List)
	return l.row.Digits+l.row.Own == 0 && l.row.Art < 2 && (hasWord || isSeries)
}

// haveFewSymbols reports whether some lines could be rows of one alphabet.
func haveFewSymbols(lines ...*tableLine) bool {
	const most = 4 // a wall, a free cell, and two marks
	all := map[rune]bool{}
	for _, l := range lines {
		own := map[rune]bool{}
		for _, c := range string(bytes.Join(l.List, nil)) {
			own[c], all[c] = true, true
			if len(all) > most {
				return false
			}
		}
		if len(own) == 0 || len(own) >= l.row.Cells {
			return false
		}
	}
	return true
}

// HasRows reports whether text has so many lines that are rows.
func HasRows(text []byte, count int, symbols *rowpack.Symbols) bool {
	l := newLine(symbols)
	for lines := newLines(bytes.NewReader(text), symbols); lines.ok && count > 0; lines.next() {
		l.read(lines.text, 0)
		if l.row.Cells > 1 && (l.row.Valid() || l.row.Good() > 1 && 2*l.row.Good() > l.row.Cells) {
			count--
		}
	}
	return count == 0
}
