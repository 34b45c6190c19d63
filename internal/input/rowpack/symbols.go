package rowpack

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The values of a cell.
const Free, Wall = 0, 1

// Symbols are the user's own ways to write a cell. They come before the usual ones. A nil *Symbols has none.
type Symbols struct {
	texts   []symbol // the longest first
	numbers map[float64]byte
	colours map[uint32]byte
	named   [2]bool // whether a number or a colour is Free, and whether one is Wall
}

type symbol struct {
	text []byte
	cell byte
}

// emojiStyle may follow a symbol without making it another.
const emojiStyle = "\ufe0f"

// ParseSymbols reads two comma-separated lists. It returns nil if both are empty.
func ParseSymbols(wall, free string) (*Symbols, error) {
	if wall == "" && free == "" {
		return nil, nil
	}
	s := &Symbols{numbers: map[float64]byte{}, colours: map[uint32]byte{}}
	for cell, list := range [...]string{Free: free, Wall: wall} {
		for item := range strings.SplitSeq(list, ",") {
			if trimmed := strings.TrimSpace(item); trimmed != "" {
				item = strings.ReplaceAll(trimmed, emojiStyle, "")
			}
			switch known, isKnown := s.cell([]byte(item)); {
			case list == "":
			case item == "" || strings.ContainsAny(item, "\r\n"):
				return nil, fmt.Errorf("%q is not a comma-separated list of symbols or numbers", list)
			case isKnown && known != byte(cell):
				return nil, fmt.Errorf("%q cannot be both a wall and free", item)
			default:
				s.add(item, byte(cell))
			}
		}
	}
	slices.SortStableFunc(s.texts, func(a, b symbol) int { return len(b.text) - len(a.text) })
	return s, nil
}

func (s *Symbols) add(item string, cell byte) {
	s.texts = append(s.texts, symbol{[]byte(item), cell})
	if value, ok := cellValue([]byte(item)); ok {
		s.numbers[value], s.named[cell] = cell, true
	}
	if colour, err := strconv.ParseUint(item[1:], 16, 24); err == nil && item[0] == '#' && len(item) == len("#rrggbb") {
		s.colours[uint32(colour)], s.named[cell] = cell, true
	}
}

// cell looks a whole field up.
func (s *Symbols) cell(text []byte) (cell byte, found bool) {
	if cell, length := s.prefix(text); length > 0 && length == len(text) {
		return cell, true
	}
	if value, ok := cellValue(text); ok {
		cell, found = s.numbers[value]
	}
	return cell, found
}

// prefix returns the symbol that text begins with. Its length is 0 if there is none.
func (s *Symbols) prefix(text []byte) (cell byte, length int) {
	for _, sym := range s.texts {
		if rest, found := bytes.CutPrefix(text, sym.text); found {
			return sym.cell, len(text) - len(bytes.TrimPrefix(rest, []byte(emojiStyle)))
		}
	}
	return 0, 0
}

// Number returns the cell that a number stands for: by the user's lists, or else as 0 or 1.
func (s *Symbols) Number(value float64) (cell byte, found bool) {
	if s != nil {
		if cell, found = s.numbers[value]; found {
			return cell, true
		}
	}
	if value == 1 {
		return Wall, true
	}
	return Free, value == 0
}

// Character returns the cell that a text of one byte stands for, as Row.Add reads it. A mark is none.
func (s *Symbols) Character(text []byte) (cell byte, found bool) {
	if s != nil {
		if cell, found = s.cell(text); found {
			return cell, true
		}
	}
	return text[0] & 1, IsBit(text[0]) || text[0] == '#' || text[0] == '.' // '#' is odd, '.' is even
}

// An Alphabet has a character for a free cell, and one for a wall.
type Alphabet [2]byte

// Alphabets returns some in which every text is a row, with a cell for each character.
func (s *Symbols) Alphabets() []Alphabet {
	if s == nil {
		return []Alphabet{{'.', '#'}, {'0', '1'}}
	}
	own := Alphabet{'.', '#'}
	for _, sym := range s.texts {
		if len(sym.text) > 1 || !s.HaveSeparator() && bytes.ContainsAny(sym.text, `"'[({\`) {
			return nil
		}
		own[sym.cell] = sym.text[0]
	}
	for want := range own {
		if cell, _ := s.Character(own[want:][:1]); int(cell) != want || own[want] <= ' ' && !s.HaveSeparator() || own[want] > '~' {
			return nil
		}
	}
	return []Alphabet{own}
}

// KeepBits reports whether 0 is still free and 1 a wall, as the quick paths take them.
func (s *Symbols) KeepBits() bool {
	zero, _ := s.Number(0)
	one, _ := s.Number(1)
	return zero == Free && one == Wall
}

// NamePixels reports whether the lists have a number or a colour, and so replace a picture's threshold.
func (s *Symbols) NamePixels() bool { return s != nil && s.named != [2]bool{} }

// Pixel looks a pixel up by its colour, then by its grey. If only one list names pixels, all others are the other cell.
func (s *Symbols) Pixel(grey int, colour uint32) (cell byte, found bool) {
	if cell, found = s.colours[colour]; found {
		return cell, true
	}
	if cell, found = s.numbers[float64(grey)]; found {
		return cell, true
	}
	if s.named[Free] {
		return Wall, !s.named[Wall]
	}
	return Free, true
}

// HaveSeparator reports whether what usually parts cells is one itself. Each character of a line is then a cell.
func (s *Symbols) HaveSeparator() bool {
	return s != nil && slices.ContainsFunc(s.texts, func(sym symbol) bool { return len(bytes.Trim(sym.text, " \t;")) == 0 })
}

// RowWrapper is the pattern of a call that may stand before each row's bracket.
const RowWrapper = `(?:np\.)?(?:array|list|tensor)\(`

const (
	opensRow  = `[\[{(]\s*((//|#).*\s*)*(\\|` + RowWrapper + `)?`
	typedOpen = `([A-Za-z&][\w!.:<> ]*(\[,*\])*\s*)?[\[{(]\s*`
	quote     = `\\?["']`
	numberRow = `\[\s*\d[\d.]*([ ,\t]+\d[\d.]*)+[ \t]*`
)

var (
	// nested finds a bracket that holds a row: a bracket of cells, a string of them, or cells up to a semicolon or, after =, a line's end.
	nested = Pattern(opensRow + `(` + typedOpen + `(` + quote + `)?(-?\d|(?i:true|false)|np\.(True|False)_|[#.S]` + quote + `|S,)|` +
		quote + `[01#.S][01#., SEFG]+` + quote + `)|` + numberRow + `;|=\s*` + numberRow + `[\r\n]\s*\d`)
	// nestedAnyhow is for rows whose symbols may be any.
	nestedAnyhow = Pattern(opensRow + `(` + typedOpen + `|` + quote + `[^"']{2,}` + quote + `)`)
)

// HoldsBrackets reports whether text has what looks like a bracketed grid.
func (s *Symbols) HoldsBrackets(text []byte) bool {
	if !bytes.ContainsAny(text, "[{(") {
		return false
	}
	return nested().Match(text) || s != nil && len(s.texts) > len(s.numbers) && nestedAnyhow().Match(text)
}
