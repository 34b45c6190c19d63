package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A preface is what stands above a table's rows.
type preface struct {
	line       int // where it begins
	blanks     int
	emptyCells bool   // a blank line had separators
	title      []byte // the last line of text
	titleLine  int
	variable   string // as in MATLAB's "grid ="
	size       []int  // the rows, or both sides in either order
	sizeLine   int
	header     header
	index      int // 1 if each row begins with its label
	firstIndex int

	// These are about the grid before.
	labels  keyed.Labels
	omitted bool // R has left rows out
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
	for ; t.ok && t.isBlank(t.text); t.next() {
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
		t.cur.read(t.text, 0)
		if l := &t.cur; p.header.kind == noHeader && len(l.List) > 3 && l.row.Digits == l.row.Cells {
			break // so many 0 and 1 are no header and no size, whatever follows
		}
		t.after.read(t.ahead, 0)
		if p.header.kind != noHeader {
			if p.header.kind != columnRange && len(t.cur.List) == p.header.columns+1 {
				p.index = 1
			}
			break
		}
		if !t.takeNote(&p) {
			break
		}
	}
	return p
}

var (
	answerLine   = rowpack.Pattern(`^[\s*]*(?:(?i:sample) )?([\pL _]{2,20}?)[\s*]*(?:[:：]([^:]*))?$`)
	variableLine = rowpack.Pattern(`^\s*(\w+) =\s*$`)
)

// takeNote adds the current line to a preface, unless it is a row.
func (t *table) takeNote(p *preface) bool {
	l, after := &t.cur, &t.after
	p.header = l.header(after, t.header)
	if p.header.kind != noHeader {
		return true
	}
	if kind, answer := t.answer(); kind.IsAnswer() {
		p.labels.Set(kind, answer)
		if !bytes.ContainsAny(t.text, "0123456789") {
			t.next() // the number stands on a line of its own
		}
		return true
	}
	if size := l.size(after); size != nil {
		p.size, p.sizeLine = size, t.number
		return true
	}
	// Two lines of prose may be equally long, so the shape counts only beside a row of some kind.
	isBesideRow := after.isMostlyCells() || haveFewSymbols(l, after)
	if l.hasCellsOf(after.shape()) || isBesideRow && l.hasShape(after.shape()) || t.hasGridInBrackets() {
		return false
	}
	if m := variableLine().FindSubmatch(t.text); m != nil {
		p.variable = string(m[1])
	}
	p.omitted = p.omitted || bytes.Contains(t.text, []byte("max.print"))
	p.title, p.titleLine = append(p.title[:0], t.text...), t.number
	return true
}

// hasGridInBrackets is for a line that would else be skipped as a title.
func (t *table) hasGridInBrackets() bool {
	symbols := t.rules.Symbols
	return !t.rules.IsForced && symbols.HoldsBrackets(t.text) && symbols.HoldsBrackets(rowpack.WithoutCoordinates(t.text))
}

// answer recognises "Output: 11", or such a label above its number.
func (t *table) answer() (keyed.Kind, []byte) {
	m := answerLine().FindSubmatch(t.text[:min(len(t.text), 80)])
	if m == nil {
		return keyed.Other, nil
	}
	number := m[2]
	if len(bytes.Trim(number, "* ")) == 0 {
		number = t.ahead
	}
	n, ok := keyed.ProseAnswer(number)
	if !ok || bytes.HasPrefix(bytes.TrimSpace(number), []byte("0")) {
		return keyed.Other, nil
	}
	return t.rules.KindOf(m[1]), []byte(strconv.Itoa(n))
}

// sameName reports whether two titles begin with the same word, as "Grid 1" and "Grid 2" do.
func sameName(a, b []byte) bool {
	word := func(title []byte) string {
		words := strings.FieldsFunc(rowpack.Excerpt(title), func(r rune) bool { return !unicode.IsLetter(r) })
		return strings.Join(words[:min(1, len(words))], "")
	}
	return word(a) != "" && word(a) == word(b)
}
