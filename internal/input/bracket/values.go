package bracket

import (
	"errors"
	"io"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// TooLong is the JSON that ReadValues puts in the place of a value, or of a record's field, that is past the limit.
const TooLong = `"\u0000too long"`

// ReadValues reads a text that holds no grids: one list, or values that follow each other.
// It passes each item or value to out as AsJSON returns it.
func ReadValues(in io.Reader, out func(value []byte) error) error {
	l := newLexer(blockReader{in: in, size: blockSize, skipsScan: true})
	defer l.release()
	l.depth, l.cutsLongText = 1, true // single quotes are quotes
	l.next()
	inList := l.tok.char == '['
	if inList {
		l.next()
	}
	var text []byte
	for ; l.tok.kind != tokEnd; l.next() {
		switch l.tok.kind {
		case tokComma:
			continue
		case tokClose:
			if l.next(); !inList || l.tok.kind != tokEnd {
				return errors.New("more follows the end of the list")
			}
			return l.err
		}
		var err error
		if l.tok.char == '{' {
			text, err = l.appendRecord(text[:0])
		} else {
			text, err = l.appendValue(text[:0])
		}
		if err == nil {
			err = out(AsJSON(text))
		}
		if err != nil {
			return err
		}
	}
	if inList {
		return l.cutShort()
	}
	return l.err
}

func (l *lexer) cutShort() error {
	if l.err != nil {
		return l.err
	}
	return errors.New("the text is cut short")
}

// appendRecord appends the record that begins at the current token. Its last token is then the current one.
func (l *lexer) appendRecord(text []byte) (_ []byte, err error) {
	text = append(text, '{')
	for l.next(); l.tok.kind != tokClose; l.next() {
		if text, err = l.appendValue(text); err != nil {
			return nil, err
		}
		if len(text) > field.MaxRecordBytes {
			return nil, errors.New("its fields are longer than 64 MB, over the limit")
		}
	}
	return append(text, l.tok.char), nil
}

// appendValue appends the current token, and if that opens a bracket, all up to its end.
func (l *lexer) appendValue(text []byte) ([]byte, error) {
	start, depth := len(text), 0
	isTooLong := false
	for ; l.tok.kind != tokEnd; l.next() {
		switch l.tok.kind {
		case tokOpen:
			depth++
		case tokClose:
			depth--
		case tokWord, tokString, tokKey:
			isTooLong = isTooLong || len(text)-start+len(l.text) > rowpack.MaxToken
		}
		if isTooLong = isTooLong || len(text)-start > rowpack.MaxToken; !isTooLong {
			text = append(append(text, l.asJSON()...), ' ')
		}
		switch {
		case depth > 0:
		case isTooLong:
			return append(text[:start], TooLong...), nil
		default:
			return text, nil
		}
	}
	return nil, l.cutShort()
}
