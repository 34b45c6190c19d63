package bracket

import (
	"bytes"
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file is the fast path for the usual record of JSON Lines. A flat record has one grid, which the scan has found, under a
// key for grids. Its other values are numbers, words of JSON and plain strings. If that key outranks all others,
// they may also be compact lists and objects of those. Any other record is left to the parser.

// flatRecords has what they can share.
type flatRecords struct {
	keys   []flatKey // of the latest
	values [][]byte  // of the current one
	// Kept fields are cut from these, since a record's own allocations would cost more than its reading.
	fields []field.Field
	text   []byte
}

type flatKey struct {
	text string // with its quotes and its colon
	name string
	kind keyed.Kind
}

const maxFlatKeys, maxFlatDepth, sharedFields, sharedText = 64, 4, 256, 32 << 10

// flatRecord reads a record at the top level up to its closing brace, and reports whether it was flat. If not, it has taken nothing.
func (p *parser) flatRecord() bool {
	gridAt, end := p.splitFlat()
	if gridAt < 0 {
		return false
	}
	var labels keyed.Labels
	for i, value := range p.flat.values {
		if kind := p.flat.keys[i].kind; kind.IsLabel() && value[0] != 'n' {
			labels.Set(kind, bytes.Trim(value, `"`))
		}
	}
	it := item{Found: rowpack.Found{Grid: p.found[0].grid}, line: p.line, named: p.flat.keys[gridAt].kind, labelled: true}
	it.fault = labels.Apply(&it.Found)
	if p.rules.KeepFields != "" {
		it.Fields = p.flat.keep(gridAt, p.rules.KeepGrid)
	}
	p.add(&it)
	p.skip(end - p.pos)
	p.next()
	return true
}

// splitFlat sets the keys and values. It returns which of them is the grid, or -1, and where the record ends.
func (p *parser) splitFlat() (gridAt, end int) {
	for len(p.found) > 0 && p.found[0].start < p.pos {
		p.found = p.found[1:]
	}
	f, text, gridAt := &p.flat, p.buf[p.pos:], -1
	f.values = f.values[:0]
	hasNested := false
	for i := 0; i < maxFlatKeys && len(p.found) > 0 && f.takeKey(i, text, &p.rules); i++ {
		text = withoutSpace(text[len(f.keys[i].text):])
		n := 0
		if kind := f.keys[i].kind; kind != keyed.Grid && kind != keyed.UsualGrid {
			if n = plainValue(text); n == 0 && kind == keyed.Other {
				n, hasNested = nestedValue(text, maxFlatDepth), true
			}
		} else if g := &p.found[0]; gridAt < 0 && g.start == len(p.buf)-len(text) {
			gridAt, n = i, g.end-g.start
		}
		if n == 0 || n == len(text) || text[n] != ',' && text[n] != '}' {
			break
		}
		if f.values = append(f.values, text[:n]); text[n] == '}' {
			if hasNested && gridAt >= 0 && f.keys[gridAt].kind != keyed.Grid {
				break
			}
			return gridAt, len(p.buf) - len(text) + n
		}
		text = withoutSpace(text[n+1:])
	}
	return -1, 0
}

func withoutSpace(text []byte) []byte {
	if len(text) > 0 && text[0] == ' ' {
		return text[1:]
	}
	return text
}

// takeKey makes the key that text begins with the one at a place. Mostly it is there already.
func (f *flatRecords) takeKey(i int, text []byte, rules *keyed.Rules) bool {
	if i < len(f.keys) {
		if known := f.keys[i].text; len(text) >= len(known) && string(text[:len(known)]) == known {
			return true
		}
	}
	n := plainString(text)
	if n == 0 || n == len(text) || text[n] != ':' {
		return false
	}
	whole := string(text[:n+1])
	f.keys = append(f.keys[:i], flatKey{whole, whole[1 : n-1], rules.KindOf(text[1 : n-1])})
	return true
}

// endsPlainString has the quote, and all that would have to be unescaped or searched for grids.
var endsPlainString = func() (set [256]bool) {
	for c := range set {
		set[c] = c < ' ' || bytes.IndexByte([]byte(`"\[{(<`), byte(c)) >= 0
	}
	return set
}()

// plainString and plainValue return the length of the one that text begins with, or 0.
func plainString(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	if n := 1 + slices.IndexFunc(text[1:], func(c byte) bool { return endsPlainString[c] }); n > 0 && text[n] == '"' {
		return n + 1
	}
	return 0
}

func plainValue(text []byte) int {
	if len(text) > 0 && (rowpack.IsDigit(text[0]) || text[0] == '-') {
		return plainNumber(text)
	}
	for _, word := range []string{"true", "false", "null"} {
		if len(text) >= len(word) && string(text[:len(word)]) == word {
			return len(word)
		}
	}
	return plainString(text)
}

// nestedValue is plainValue that also takes lists and objects without spaces, down to a depth.
func nestedValue(text []byte, depth int) int {
	if len(text) < 2 || depth == 0 || text[0] != '[' && text[0] != '{' {
		return plainValue(text)
	}
	closer := byte(']')
	if text[0] == '{' {
		closer = '}'
	}
	if text[1] == closer {
		return 2
	}
	for at := 1; ; at++ {
		if closer == '}' {
			n := plainString(text[at:])
			if n == 0 || !bytes.HasPrefix(text[at+n:], []byte(":")) {
				return 0
			}
			at += n + 1
		}
		n := nestedValue(text[at:], depth-1)
		if at += n; n == 0 || at == len(text) || text[at] != ',' && text[at] != closer {
			return 0
		}
		if text[at] == closer {
			return at + 1
		}
	}
}

// plainNumber takes none with an exponent.
func plainNumber(text []byte) int {
	digitsFrom := func(at int) int {
		for at < len(text) && rowpack.IsDigit(text[at]) {
			at++
		}
		return at
	}
	start := len(text) - len(bytes.TrimPrefix(text, []byte("-")))
	end := digitsFrom(start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if fractionEnd := digitsFrom(end + 1); fractionEnd > end+1 && text[end] == '.' {
		return fractionEnd
	}
	return end
}

// keep returns the current record's fields.
func (f *flatRecords) keep(gridAt int, keepsGrid bool) []field.Field {
	if len(f.fields) < len(f.values) {
		f.fields = make([]field.Field, sharedFields)
	}
	kept := f.fields[:len(f.values):len(f.values)]
	f.fields = f.fields[len(kept):]
	for i, value := range f.values {
		if kept[i].Name = f.keys[i].name; i == gridAt && !keepsGrid {
			kept[i].JSON = field.Grid
			continue
		}
		if cap(f.text) < len(value) {
			f.text = make([]byte, 0, max(len(value), sharedText))
		}
		if i == gridAt {
			f.text, kept[i].KeepsGrid = appendGridText(f.text, value), true
		} else {
			f.text = append(f.text, value...)
		}
		kept[i].JSON, f.text = slices.Clip(f.text), f.text[len(f.text):]
	}
	return kept
}
