package rowpack

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
)

// A Row collects cells, and remembers the first text that was not one.
type Row struct {
	Bits    []byte
	Cells   int
	Digits  int // cells written as numbers or booleans
	Marks   int // cells written as # or .
	Numbers int // other numbers
	badAt   int // from 1; 0 if every cell is good
	bad     string
	named   bool // it begins with something that is no number
}

// Reset empties the row, and keeps its memory.
func (r *Row) Reset() { *r = Row{Bits: r.Bits[:0]} }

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

// PushBad counts text as a cell that is neither free nor a wall.
func (r *Row) PushBad(text []byte) {
	r.Push(0)
	if r.badAt == 0 {
		r.badAt, r.bad, r.named = r.Cells, Excerpt(text), r.Cells == 1 && r.Numbers == 0
	}
}

// Add reads text as one cell.
func (r *Row) Add(text []byte) {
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

// addEach reads each byte of text as a cell.
func (r *Row) addEach(text []byte) {
	for i, c := range text {
		switch {
		case c == '0' || c == '1':
			r.Digits++
			r.Push(c & 1)
		case c == '#' || c == '.':
			r.Marks++
			r.Push(c & 1) // '#' is odd, '.' is even
		case c >= 0x80:
			r.PushBad(text[i:min(i+4, len(text))])
		case IsDigit(c):
			r.Numbers++
			fallthrough
		default:
			r.PushBad(text[i : i+1])
		}
	}
}

// Good is the number of cells in the row's main alphabet.
func (r *Row) Good() int { return max(r.Digits, r.Marks) }

// Plausible reports whether the row was meant as cells, unlike "[i32; 3]" or "(r, c)".
func (r *Row) Plausible() bool { return r.Good() > 0 || r.Numbers > 0 && !r.named }

// Valid reports whether the row has cells, all good and of one alphabet.
func (r *Row) Valid() bool { return r.Cells > 0 && r.Good() == r.Cells }

var typeSuffix = regexp.MustCompile(`(_?[iuf](8|16|32|64|size)|[fFdDlLuU])$`)

// cellValue reads a boolean, or a number as a language or a spreadsheet writes it.
func cellValue(text []byte) (float64, bool) {
	if len(text) == 0 || len(text) > 64 {
		return 0, false
	}
	switch string(text) {
	case "0.0", "0.", "false", "False", "FALSE":
		return 0, true
	case "1.0", "1.", "true", "True", "TRUE":
		return 1, true
	}
	unsigned := bytes.TrimLeft(text, "+-")
	// "001" is more likely three cells than one.
	if len(unsigned) == 0 || !IsDigit(unsigned[0]) || unsigned[0] == '0' && len(unsigned) > 1 && IsDigit(unsigned[1]) {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		value, err = strconv.ParseFloat(strings.Replace(string(typeSuffix.ReplaceAll(text, nil)), ",", ".", 1), 64)
	}
	return value, err == nil
}
