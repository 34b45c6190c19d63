package gridfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
)

// A row collects cells, and remembers the first text that was not one.
type row struct {
	bits    []byte
	n       int
	digits  int // cells written as numbers or booleans
	marks   int // cells written as # or .
	numbers int // other numbers
	badAt   int // from 1; 0 if every cell is good
	bad     string
	named   bool // it begins with something that is no number
}

func (r *row) reset() { *r = row{bits: r.bits[:0]} }

// push counts cells past the size limit, but does not store them.
func (r *row) push(wall byte) {
	if r.n < grid.MaxSide {
		if r.n&7 == 0 {
			r.bits = append(r.bits, 0)
		}
		r.bits[r.n>>3] |= wall << (7 - r.n&7)
	}
	r.n++
}

func (r *row) pushBad(text []byte) {
	if r.push(0); r.badAt == 0 {
		r.badAt, r.bad, r.named = r.n, excerpt(text), r.n == 1 && r.numbers == 0
	}
}

// add reads text as one cell.
func (r *row) add(text []byte) {
	if len(text) == 1 {
		r.addEach(text)
		return
	}
	switch value, ok := cellValue(text); {
	case ok && (value == 0 || value == 1):
		r.digits++
		r.push(byte(value))
	case ok || len(text) > 0 && len(bytes.Trim(text, "0123456789")) == 0:
		r.numbers++
		fallthrough
	default:
		r.pushBad(text)
	}
}

// addEach reads each byte of text as a cell.
func (r *row) addEach(text []byte) {
	for i, c := range text {
		switch {
		case c == '0' || c == '1':
			r.digits++
			r.push(c & 1)
		case c == '#' || c == '.':
			r.marks++
			r.push(c & 1) // '#' is odd, '.' is even
		case c >= 0x80:
			r.pushBad(text[i:min(i+4, len(text))])
		case isDigit(c):
			r.numbers++
			fallthrough
		default:
			r.pushBad(text[i : i+1])
		}
	}
}

// good is the number of cells in the row's main alphabet.
func (r *row) good() int { return max(r.digits, r.marks) }

// plausible reports whether the row was meant as cells, unlike "[i32; 3]" or "(r, c)".
func (r *row) plausible() bool { return r.good() > 0 || r.numbers > 0 && !r.named }

func (r *row) valid() bool { return r.n > 0 && r.good() == r.n }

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
	if len(unsigned) == 0 || !isDigit(unsigned[0]) || unsigned[0] == '0' && len(unsigned) > 1 && isDigit(unsigned[1]) {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		value, err = strconv.ParseFloat(strings.Replace(string(typeSuffix.ReplaceAll(text, nil)), ",", ".", 1), 64)
	}
	return value, err == nil
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// excerpt shortens a user's text for an error message.
func excerpt(text []byte) string { return strings.ToValidUTF8(string(text[:min(len(text), 24)]), "") }
