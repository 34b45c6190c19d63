package rowpack

import (
	"bytes"
	"math/bits"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/snakeq/snakeq/grid"
)

// A Row collects cells, and remembers the first text that was not one.
type Row struct {
	Symbols *Symbols

	Bits    []byte
	Cells   int
	Digits  int // cells written as numbers or booleans
	Art     int // cells written as # or .
	Own     int // cells written in the user's symbols
	Numbers int // other numbers
	marks   []mark
	badAt   int // from 1; 0 if every cell is good
	bad     string
	named   bool // it begins with something that is no number
}

type mark struct {
	col     int
	isStart bool
}

// maxMarks is enough to show that a row has too many.
const maxMarks = 3

// Reset empties the row, and keeps its memory and its symbols.
func (r *Row) Reset() { *r = Row{Symbols: r.Symbols, Bits: r.Bits[:0], marks: r.marks[:0]} }

// Push counts cells past the size limit, but does not store them.
func (r *Row) Push(wall byte) {
	if r.Cells < grid.MaxSide {
		if r.Cells&7 == 0 {
			r.Bits = append(r.Bits, 0)
		}
		r.Bits[r.Cells>>3] |= wall << (7 - r.Cells&7)
	}
	r.Cells++
}

// PushAll is Push for many cells, each Free or Wall.
func (r *Row) PushAll(cells []byte) {
	for ; len(cells) > 0 && r.Cells&7 != 0; cells = cells[1:] {
		r.Push(cells[0])
	}
	r.Bits, _ = AppendBytes(r.Bits, cells[:min(len(cells), max(grid.MaxSide-r.Cells, 0))], Free, Wall)
	r.Cells += len(cells)
}

// PushBad counts text as a cell that is neither free nor a wall.
func (r *Row) PushBad(text []byte) {
	r.Push(0)
	if r.badAt == 0 {
		r.badAt, r.bad, r.named = r.Cells, Excerpt(text), r.Cells == 1 && r.Numbers == 0
	}
}

// Add reads text as one cell.
func (r *Row) Add(text []byte) {
	if r.Symbols != nil {
		if cell, found := r.Symbols.cell(text); found {
			r.Own++
			r.Push(cell)
			return
		}
	}
	text = TrimSpace(text)
	if len(text) == 1 {
		r.addEach(text)
		return
	}
	switch value, ok := cellValue(text); {
	case ok && (value == 0 || value == 1):
		r.Digits++
		r.Push(byte(value))
	case ok || len(text) > 0 && len(bytes.Trim(text, "0123456789")) == 0:
		r.Numbers++
		fallthrough
	default:
		r.PushBad(text)
	}
}

// addEach reads each character of text as a cell.
func (r *Row) addEach(text []byte) {
	for len(text) > 0 {
		text = text[r.addFirst(text):]
	}
}

// addFirst returns the length of the cell that it has added.
func (r *Row) addFirst(text []byte) int {
	if length := r.AddOwn(text); length > 0 {
		return length
	}
	switch c := text[0]; {
	case c == '0' || c == '1':
		r.Digits++
		r.Push(c & 1)
	case c == '#' || c == '.':
		r.Art++
		r.Push(c & 1) // '#' is odd, '.' is even
	case IsMark(c) && len(r.marks) < maxMarks:
		r.Push(Free)
		r.marks = append(r.marks, mark{r.Cells, c == 'S'})
	case c >= 0x80:
		character, _, _, _ := uniseg.FirstGraphemeCluster(text, -1)
		r.PushBad(character)
		return len(character)
	case IsDigit(c):
		r.Numbers++
		fallthrough
	default:
		r.PushBad(text[:1])
	}
	return 1
}

// AddOwn adds the user's symbol that text begins with, and returns its length, or 0.
func (r *Row) AddOwn(text []byte) int {
	if r.Symbols == nil {
		return 0
	}
	cell, length := r.Symbols.prefix(text)
	if length > 0 {
		r.Own++
		r.Push(cell)
	}
	return length
}

// IsMark reports whether c marks the start or the end.
func IsMark(c byte) bool { return c == 'S' || c == 'E' || c == 'F' || c == 'G' }

// Good is the number of cells in the row's main alphabet. Marks do not count, since words have them too.
func (r *Row) Good() int { return max(r.Digits, r.Art) + r.Own }

// HasFreeCell reports whether not all cells are walls.
func (r *Row) HasFreeCell() bool {
	walls := 0
	for _, eight := range r.Bits {
		walls += bits.OnesCount8(eight)
	}
	return walls < r.Cells
}

// Plausible reports whether the row was meant as cells, unlike "[i32; 3]" or "(r, c)".
func (r *Row) Plausible() bool { return r.Good() > 0 || r.Numbers > 0 && !r.named }

// Valid reports whether the row has cells, all good and of one alphabet.
func (r *Row) Valid() bool { return r.Good() > 0 && r.Good()+len(r.marks) == r.Cells }

var typeSuffix = Pattern(`(_?[iuf](8|16|32|64|size)|[fFdDlLuU])$`)

// cellValue reads a boolean, or a number as a language or a spreadsheet writes it.
func cellValue(text []byte) (float64, bool) {
	if len(text) == 0 || len(text) > 64 {
		return 0, false
	}
	switch string(text) {
	case "0.0", "0.", "false", "False", "FALSE", "np.False_":
		return 0, true
	case "1.0", "1.", "true", "True", "TRUE", "np.True_":
		return 1, true
	}
	unsigned := bytes.TrimLeft(text, "+-")
	if len(unsigned) == 0 || !IsDigit(unsigned[0]) {
		return 0, false
	}
	if unsigned[0] == '0' && len(unsigned) > 1 && IsDigit(unsigned[1]) {
		return 0, false // "001" is more likely three cells than one
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		value, err = strconv.ParseFloat(strings.Replace(string(typeSuffix().ReplaceAll(text, nil)), ",", ".", 1), 64)
	}
	return value, err == nil
}
