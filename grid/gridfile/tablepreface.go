package gridfile

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/snakeq/snakeq/grid"
)

// A preface is what stands above a table's rows.
type preface struct {
	line       int // where it begins
	blanks     int
	emptyCells bool   // a blank line had separators
	title      string // the last line of text
	size       []int  // the rows, or both sides in either order
	sizeLine   int
	columns    int // how many a header names
	index      int // 1 if each row begins with its label
	firstIndex int
}

func (p *preface) fits(b *builder) bool {
	return slices.Equal(p.size, []int{b.rows}) ||
		slices.Equal(p.size, []int{b.rows, b.cols}) || slices.Equal(p.size, []int{b.cols, b.rows})
}

func (p *preface) wantsMore(b *builder) bool {
	return p.size != nil && !p.fits(b) && b.rows < slices.Max(p.size)
}

// blanks passes blank lines.
func (t *table) blanks() preface {
	p := preface{line: t.number}
	for ; t.ok && blank(t.text); t.next() {
		p.blanks++
		p.emptyCells = p.emptyCells || bytes.ContainsAny(t.text, ",;") || bytes.Count(t.text, []byte("\t")) > 1
	}
	return p
}

// preface reads on from p, up to the first line that is a row, good or damaged.
func (t *table) preface(p preface) preface {
	if p.line == 0 {
		p.line = t.number
	}
	for ; t.ok; t.next() {
		if p.blanks += t.blanks().blanks; !t.ok {
			break
		}
		l, after := &t.cur, &t.after
		l.read(t.text, 0)
		after.read(t.ahead, 0)
		if p.columns > 0 {
			if len(l.list) == p.columns+1 {
				p.index = 1
			}
			break
		}
		if p.columns = l.header(after); p.columns > 0 {
			continue
		} else if size := l.size(after); size != nil {
			p.size, p.sizeLine = size, t.number
		} else if l.isRow(after.sep, after.row.n) || holdsBrackets(t.text) {
			break
		} else {
			p.title = excerpt(t.text)
		}
	}
	return p
}

var indexNames = []string{"id", "index", "row", "unnamed: 0"}

// header recognises column numbers, or names after the mark of an index column,
// as pandas and R write them. It returns how many. Names alone are just a title.
func (l *tableLine) header(after *tableLine) int {
	if len(l.list) < grid.MinSide {
		return 0
	}
	labels, corner := l.list, l.lead > after.lead
	if slices.Contains(indexNames, strings.ToLower(string(labels[0]))) && l.lead == after.lead {
		labels, corner = labels[1:], true
	}
	indexed := corner && len(after.list) == len(labels)+1
	// "0,1" counts up, but is a good row.
	if len(labels) >= grid.MinSide && (countsUp(labels) && (!l.row.valid() || indexed) ||
		l.row.good()+l.row.numbers == 0 && (indexed || corner && len(after.list) == 0)) {
		return len(labels)
	}
	return 0
}

func countsUp(labels [][]byte) bool {
	first, _ := integer(labels[0])
	for i, label := range labels {
		if n, ok := integer(label); !ok || n != first+i || bytes.HasPrefix(label, []byte("00")) {
			return false
		}
	}
	return first == 0 || first == 1
}

// size recognises a line of one or two numbers that is not a row.
func (l *tableLine) size(after *tableLine) []int {
	if len(l.list) > 2 {
		return nil
	}
	var size []int
	for _, field := range l.list {
		n, ok := integer(field)
		if !ok || n < 1 || field[0] == '0' || len(field) > 5 {
			return nil
		}
		size = append(size, n)
	}
	// "10" is a size if rows of another width follow.
	if l.row.valid() && l.row.n > 1 && (len(size) == 2 || after.row.n <= len(l.list[0]) || !after.row.valid()) {
		return nil
	}
	return size
}

// isRow tells a row, however damaged, from a title or a note, given the
// separator and width of the row beside it. In doubt it is a row: that gives
// an error, where a title would give the answer to another grid.
func (l *tableLine) isRow(sep byte, width int) bool {
	n, good := l.row.n, l.row.good()
	switch {
	case n == 0: // an index and nothing else
		return len(l.list) == 0 || isDigit(l.list[0][0])
	case good+l.row.numbers == n, n >= 3 && 3*good >= 2*n:
		return true
	case sep == 0 && l.sep != 0: // a good row with a word or a space beside it
		return slices.ContainsFunc(l.list, func(field []byte) bool {
			return len(field) == width && len(bytes.Trim(field, "01#.")) == 0
		})
	case sep != l.sep:
		return false
	case l.row.digits > 0 && 2*good >= max(n, width), n > 2 && 2*good >= max(n, width):
		return true
	case n != width:
		return false
	case sep == 0:
		return !bytes.ContainsFunc(l.list[0], unicode.IsLower) && l.list[0][0] != '`' || 2*good >= n
	}
	// Column names differ from each other; "NaN,NaN" does not.
	return l.row.digits > 0 || l.row.marks > 1 || bytes.Equal(l.list[0], l.list[1])
}

// sameName reports whether two titles begin with the same word, as "Grid 1" and "Grid 2" do.
func sameName(a, b string) bool {
	word := func(s string) string {
		words := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
		return strings.Join(words[:min(1, len(words))], "")
	}
	return word(a) != "" && word(a) == word(b)
}
