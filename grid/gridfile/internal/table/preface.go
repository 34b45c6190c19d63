package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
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

func (p *preface) fits(b *rowpack.Builder) bool {
	return slices.Equal(p.size, []int{b.Rows}) ||
		slices.Equal(p.size, []int{b.Rows, b.Cols}) || slices.Equal(p.size, []int{b.Cols, b.Rows})
}

func (p *preface) wantsMore(b *rowpack.Builder) bool {
	return p.size != nil && !p.fits(b) && b.Rows < slices.Max(p.size)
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
		p.blanks += t.blanks().blanks
		if !t.ok {
			break
		}
		l, after := &t.cur, &t.after
		l.read(t.text, 0)
		after.read(t.ahead, 0)
		if p.columns > 0 {
			if len(l.List) == p.columns+1 {
				p.index = 1
			}
			break
		}
		p.columns = l.header(after)
		if p.columns > 0 {
			continue
		}
		if size := l.size(after); size != nil {
			p.size, p.sizeLine = size, t.number
		} else if l.isRow(after.Sep, after.row.Cells) || rowpack.HoldsBrackets(t.text) {
			break
		} else {
			p.title = rowpack.Excerpt(t.text)
		}
	}
	return p
}

var indexNames = []string{"id", "index", "row", "unnamed: 0"}

// header recognises column numbers, or names after the mark of an index column,
// as pandas and R write them. It returns how many. Names alone are just a title.
func (l *tableLine) header(after *tableLine) int {
	if len(l.List) < grid.MinSide {
		return 0
	}
	labels, corner := l.List, l.Lead > after.Lead
	if slices.Contains(indexNames, strings.ToLower(string(labels[0]))) && l.Lead == after.Lead {
		labels, corner = labels[1:], true
	}
	indexed := corner && len(after.List) == len(labels)+1
	// "0,1" counts up, but is a good row.
	if len(labels) >= grid.MinSide && (countsUp(labels) && (!l.row.Valid() || indexed) ||
		l.row.Good()+l.row.Numbers == 0 && (indexed || corner && len(after.List) == 0)) {
		return len(labels)
	}
	return 0
}

func countsUp(labels [][]byte) bool {
	first, _ := rowpack.Integer(labels[0])
	for i, label := range labels {
		if n, ok := rowpack.Integer(label); !ok || n != first+i || bytes.HasPrefix(label, []byte("00")) {
			return false
		}
	}
	return first == 0 || first == 1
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
	if l.row.Valid() && l.row.Cells > 1 && (len(size) == 2 || after.row.Cells <= len(l.List[0]) || !after.row.Valid()) {
		return nil
	}
	return size
}

// isRow tells a row, however damaged, from a title or a note, given the
// separator and width of the row beside it. In doubt it is a row: that gives
// an error, where a title would give the answer to another grid.
func (l *tableLine) isRow(sep byte, width int) bool {
	n, good := l.row.Cells, l.row.Good()
	switch {
	case n == 0: // an index and nothing else
		return len(l.List) == 0 || rowpack.IsDigit(l.List[0][0])
	case good+l.row.Numbers == n, n >= 3 && 3*good >= 2*n:
		return true
	case sep == 0 && l.Sep != 0: // a good row with a word or a space beside it
		return slices.ContainsFunc(l.List, func(field []byte) bool {
			return len(field) == width && len(bytes.Trim(field, "01#.")) == 0
		})
	case sep != l.Sep:
		return false
	case l.row.Digits > 0 && 2*good >= max(n, width), n > 2 && 2*good >= max(n, width):
		return true
	case n != width:
		return false
	case sep == 0:
		return !bytes.ContainsFunc(l.List[0], unicode.IsLower) && l.List[0][0] != '`' || 2*good >= n
	}
	// Column names differ from each other; "NaN,NaN" does not.
	return l.row.Digits > 0 || l.row.Marks > 1 || bytes.Equal(l.List[0], l.List[1])
}

// sameName reports whether two titles begin with the same word, as "Grid 1" and "Grid 2" do.
func sameName(a, b string) bool {
	word := func(s string) string {
		words := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
		return strings.Join(words[:min(1, len(words))], "")
	}
	return word(a) != "" && word(a) == word(b)
}
