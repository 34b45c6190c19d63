package bracket

import (
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
)

// A tape keeps the text of the values that are being read, once their blocks are gone.
type tape struct {
	starts []int64 // of those values, the outermost first
	text   []byte
	at     int64 // the offset of text[0] in the input
}

// startTaping begins a value at the next byte.
func (l *lexer) startTaping() {
	t, here := &l.tape, l.offset+int64(l.pos)
	if len(t.starts) == 0 {
		t.text, t.at = t.text[:0], here
	}
	t.starts = append(t.starts, here)
}

// stopTaping ends the innermost value before the current token. It returns nil if that is too long.
func (l *lexer) stopTaping() []byte {
	t := &l.tape
	start, end := t.starts[len(t.starts)-1], l.tok.at
	defer l.dropTaping()
	switch {
	case start < t.at || end-start > field.MaxBytes:
		return nil
	case end <= start:
		return []byte{}
	case start >= t.at+int64(len(t.text)):
		return l.buf[start-l.offset : end-l.offset]
	}
	t.text = append(t.text, l.untaped()...)
	return t.text[start-t.at : end-t.at]
}

func (l *lexer) dropTaping() { l.tape.starts = l.tape.starts[:len(l.tape.starts)-1] }

func (l *lexer) untaped() []byte { return l.buf[l.tape.at+int64(len(l.tape.text))-l.offset : l.pos] }

// saveToTape comes before a block is given up. It forgets the values that have grown too long.
func (l *lexer) saveToTape() {
	t := &l.tape
	if len(t.starts) == 0 {
		return
	}
	t.text = append(t.text, l.untaped()...)
	end := t.at + int64(len(t.text))
	from := end
	if i := slices.IndexFunc(t.starts, func(start int64) bool { return start >= t.at && end-start <= field.MaxBytes }); i >= 0 {
		from = t.starts[i]
	}
	t.text, t.at = slices.Delete(t.text, 0, int(from-t.at)), from
}
