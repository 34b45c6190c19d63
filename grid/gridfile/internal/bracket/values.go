package bracket

import (
	"errors"
	"io"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// ReadValues reads a text that holds no grids: one list, or values that follow each other.
// It passes each item or value to out as AsJSON returns it.
func ReadValues(in io.Reader, out func(value []byte) error) error {
	l := newLexer(blockReader{in: in, size: blockSize, skipsScan: true})
	defer l.release()
	l.depth = 1 // single quotes are quotes
	l.next()
	inList := l.tok.char == '['
	if inList {
		l.next()
	}
	var text []byte
	for depth := 0; l.tok.kind != tokEnd; l.next() {
		switch kind := l.tok.kind; {
		case depth == 0 && kind == tokComma:
			continue
		case depth == 0 && kind == tokClose:
			if l.next(); !inList || l.tok.kind != tokEnd {
				return errors.New("more follows the end of the list")
			}
			return l.err
		case kind == tokOpen:
			depth++
		case kind == tokClose:
			depth--
		}
		text = append(append(text, l.asJSON()...), ' ')
		if len(text) > rowpack.MaxToken {
			return errors.New("it is longer than 32 MB, over the limit")
		}
		if depth == 0 {
			if err := out(AsJSON(text)); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	if l.err == nil && (inList || len(text) > 0) {
		return errors.New("the text is cut short")
	}
	return l.err
}
