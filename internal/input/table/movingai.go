package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A mapHeader has a map's size, and what each of its letters is.
type mapHeader struct {
	height, width int
	cells         [256]letter
}

type letter byte

const (
	unknownLetter letter = iota
	freeLetter
	wallLetter
)

func (h *mapHeader) define(letters string, as letter) {
	for i := range len(letters) {
		h.cells[letters[i]] = as
	}
}

// ReadMovingAI reads maps in the format of the Moving AI Lab's benchmarks.
func ReadMovingAI(in io.Reader, symbols *rowpack.Symbols, out rowpack.Sink) error {
	var b rowpack.Builder
	r := rowpack.Row{Symbols: symbols}
	l := newLines(in, symbols)
	for l.ok {
		b.Reset(l.number)
		h, err := readMapHeader(l)
		if err != nil {
			return err
		}
		for ; l.ok && !startsMap(l.text); l.next() {
			text := l.text
			if !l.spaceIsCell {
				text = bytes.TrimSpace(text)
			}
			if len(text) == 0 {
				continue
			} else if b.Rows == grid.MaxSide {
				return rowpack.PastLimit(l.number, rowpack.TooManyRows)
			}
			h.readRow(&r, text)
			if r.Cells != h.width {
				b.Fail(l.number, fmt.Sprintf("the header says %d columns, row %d has %d", h.width, b.Rows+1, r.Cells))
			}
			b.Add(&r, l.number)
		}
		if err := l.err(); err != nil {
			return err
		}
		if b.Rows != h.height {
			b.Fail(b.Line, fmt.Sprintf("the header says %d rows, found %d", h.height, b.Rows))
		}
		if err := out(b.Record()); err != nil {
			return err
		}
	}
	return l.err()
}

func (h *mapHeader) readRow(r *rowpack.Row, text []byte) {
	r.Reset()
	for len(text) > 0 {
		length := r.AddOwn(text)
		switch {
		case length > 0:
		case h.cells[text[0]] == freeLetter:
			r.Push(rowpack.Free)
		case h.cells[text[0]] == wallLetter:
			r.Push(rowpack.Wall)
		default:
			r.PushBad(text[:1])
		}
		text = text[max(length, 1):]
	}
}

func startsMap(line []byte) bool {
	word, _, _ := bytes.Cut(line[:min(len(line), 8)], []byte(" "))
	return bytes.EqualFold(word, []byte("type")) || bytes.EqualFold(word, []byte("height")) || bytes.EqualFold(word, []byte("width"))
}

func readMapHeader(l *lines) (*mapHeader, error) {
	h := new(mapHeader)
	h.define(".GS", freeLetter)
	h.define("@OTW", wallLetter)
	for ; l.ok; l.next() {
		words := strings.Fields(string(l.text))
		if len(words) == 0 {
			continue
		}
		var err error
		switch name := strings.ToLower(words[0]); {
		case name == "type":
		case len(words) == 2 && name == "height":
			h.height, err = strconv.Atoi(words[1])
		case len(words) == 2 && name == "width":
			h.width, err = strconv.Atoi(words[1])
		case len(words) > 1 && name == "free":
			h.define(strings.Join(words[1:], ""), freeLetter)
		case len(words) > 1 && (name == "obstacle" || name == "obstacles"):
			h.define(strings.Join(words[1:], ""), wallLetter)
		case h.height > 0 && h.width > 0:
			if name == "map" {
				l.next()
			}
			return h, rowpack.CheckHeader(h.height, h.width)
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return nil, rowpack.AtLine(l.number, fmt.Sprintf(`%q stands where a map has "height N", "width N" and "map"`, rowpack.Excerpt(l.text)))
		}
	}
	return nil, errors.Join(errors.New("the file ends inside a map's header"), l.err())
}
