package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A header is a line that says how many columns the rows below it have. The zero value is none.
type header struct {
	kind    headerKind
	columns int
	first   int // the number of its first column; -1 if they have only names
	name    string
}

type headerKind byte

const (
	noHeader    headerKind = iota
	listed                 // a CSV's names or numbers
	printed                // those that R and pandas print, separated by spaces; more columns may follow in another block
	columnRange            // "Columns 1 through 13", as MATLAB and Octave print it
)

// continues reports whether the header begins the next block of a matrix that was too wide to print.
func (h header) continues(before header) bool {
	return h.kind == before.kind && h.kind >= printed && before.first >= 0 && h.first == before.first+before.columns
}

var (
	indexNames = []string{"id", "index", "row", "unnamed: 0"}
	columnSpan = rowpack.Pattern(`^\s*Columns? (\d{1,5})(?: (?:through|and|to) (\d{1,5}))?:?\s*$`)
	numbered   = rowpack.Pattern(`^(\D*?)(0|[1-9]\d{0,5})(\.0+|\D*)$`)
)

// header recognises column numbers, or names above rows that begin with a label, as pandas
// and R write them. Names alone are just a title.
func (l *tableLine) header(after *tableLine, before header) header {
	if len(l.List) == 0 {
		return header{}
	}
	if m := columnSpan().FindSubmatch(l.text[:min(len(l.text), 80)]); m != nil {
		first, _ := strconv.Atoi(string(m[1])) // the pattern has checked it
		last, _ := strconv.Atoi(string(m[2]))  // a single column has none
		return header{kind: columnRange, columns: max(last-first, 0) + 1, first: first}
	}
	labels, hasCorner := l.List, l.Lead > after.Lead
	if slices.Contains(indexNames, strings.ToLower(string(labels[0]))) && l.Lead == after.Lead && len(labels) > 1 {
		labels, hasCorner = labels[1:], true
	}
	first, isSeries := series(labels)
	h := header{kind: listed, columns: len(labels), first: first, name: string(labels[0])}
	isOneShort := len(after.List) == len(labels)+1
	if isOneShort && after.Sep == ' ' {
		h.kind = printed
	}
	isNumbers := isSeries && rowpack.IsDigit(labels[0][0])
	isNames := l.row.Good()+l.row.Numbers == 0
	switch {
	case h.continues(before):
		return h
	case len(labels) < grid.MinSide:
	case isNumbers && first <= 1 && (!l.row.Valid() || hasCorner && isOneShort): // "0,1" counts up, but is a good row
		return h
	case isNames && hasCorner && (isOneShort || len(after.List) == 0):
		return h
	case isNames && isOneShort && 2*after.row.Good() > len(labels):
		isIndented := l.text[0] == ' ' && h.kind == printed && !l.hasShape(after.shape())
		if isSeries || isIndented || l.text[0] == '"' {
			return h
		}
	}
	return header{}
}

// series recognises names that count up, such as 0 1 2, V1 V2, [,1] [,2] or a b c, and returns the first one's number, or -1.
func series(names [][]byte) (first int, ok bool) {
	var stem []byte
	for i, name := range names {
		var prefix []byte
		n := -1
		if len(name) == 1 && !rowpack.IsDigit(name[0]) && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' {
			prefix, n = []byte("letter"), int(name[0])
		} else if m := numbered().FindSubmatch(name[:min(len(name), 64)]); m != nil {
			prefix = m[1]
			n, _ = strconv.Atoi(string(m[2])) // the pattern has checked it
		}
		if i == 0 {
			stem, first = prefix, n
		}
		if n < 0 || n != first+i || !bytes.Equal(prefix, stem) {
			return -1, false
		}
	}
	return first, len(names) > 0
}

// size recognises a line of one or two numbers that is not a row.
func (l *tableLine) size(after *tableLine) []int {
	if len(l.List) > 2 {
		return nil
	}
	var size []int
	for _, field := range l.List {
		n, ok := rowpack.Integer(field)
		if !ok || n < 1 || field[0] == '0' || len(field) > 5 {
			return nil
		}
		size = append(size, n)
	}
	// "10" is a size if rows of another width follow.
	mayBeRow := l.row.Valid() && l.row.Cells > 1
	if mayBeRow && (len(size) == 2 || after.row.Cells <= len(l.List[0]) || !after.row.Valid()) {
		return nil
	}
	return size
}
