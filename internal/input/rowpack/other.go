package rowpack

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/snakeq/snakeq/internal/base/field"
)

// OtherRows notices rows in symbols that nobody has named, so that --wall is advised only where it
// would help. Those are pieces of text that follow each other, are equally long, and have few symbols. The zero value is ready.
type OtherRows struct {
	width, pieces int
	symbols       []rune
	isFound       bool
}

// Add takes more text, which it cuts at line ends, quotes, commas and brackets.
func (o *OtherRows) Add(text []byte) {
	const mostSymbols, leastCells = 6, 6
	for piece := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\r\n\"',[]{}()", r) }) {
		if piece = bytes.TrimSpace(piece); len(piece) == 0 || o.isFound {
			continue
		}
		if width := utf8.RuneCount(piece); width != o.width || len(o.symbols) > mostSymbols {
			o.width, o.pieces, o.symbols = width, 0, o.symbols[:0]
		}
		o.pieces++
		for _, r := range string(piece) {
			if len(o.symbols) <= mostSymbols && !slices.Contains(o.symbols, r) {
				o.symbols = append(o.symbols, r)
			}
		}
		cells, symbols := o.pieces*o.width, len(o.symbols)
		hasOther := slices.ContainsFunc(o.symbols, func(r rune) bool { return !strings.ContainsRune("0123456789#.- ", r) })
		o.isFound = o.pieces > 1 && cells >= leastCells && symbols <= min(mostSymbols, cells/2) && hasOther
	}
}

// Advice is what to add to an error that says there is no grid. It may be empty.
func (o *OtherRows) Advice() string {
	if !o.isFound {
		return ""
	}
	return "; if its cells are other symbols than 0 and 1, or . and #, name them with --wall and --free"
}

// maySpellCell reports whether a text is one symbol, or one short word that stands for no missing value.
func maySpellCell(text string) bool {
	isWord := len(text) <= len("obstacle_cell") && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	isSymbol := uniseg.GraphemeClusterCount(text) <= 2 && !strings.ContainsAny(text, `,[]{}()"\`)
	return (isWord || isSymbol) && !field.IsMissing([]byte(text))
}
