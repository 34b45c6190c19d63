package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// ReadMovingAI reads maps in the format of the Moving AI Lab's benchmarks.
func ReadMovingAI(in io.Reader, out rowpack.Sink) error {
	var b rowpack.Builder
	var r rowpack.Row
	l := newLines(in)
	for l.ok {
		b.Reset(l.number)
		height, width, err := readMapHeader(l)
		if err != nil {
			return err
		}
		for ; l.ok && !startsMap(l.text); l.next() {
			text := bytes.TrimSpace(l.text)
			if len(text) == 0 {
				continue
			} else if b.Rows == grid.MaxSide {
				return rowpack.PastLimit(l.number, rowpack.TooManyRows)
			}
			r.Reset()
			for i, c := range text {
				switch c {
				case '.', 'G', 'S':
					r.Push(0)
				case '@', 'O', 'T', 'W':
					r.Push(1)
				default:
					r.PushBad(text[i : i+1])
				}
			}
			if r.Cells != width {
				b.Fail(l.number, fmt.Sprintf("the header says %d columns, row %d has %d", width, b.Rows+1, r.Cells))
			}
			b.Add(&r, l.number)
		}
		if err := l.err(); err != nil {
			return err
		}
		if b.Rows != height {
			b.Fail(b.Line, fmt.Sprintf("the header says %d rows, found %d", height, b.Rows))
		}
		if err := out(b.Record()); err != nil {
			return err
		}
	}
	return l.err()
}

func startsMap(line []byte) bool {
	word, _, _ := bytes.Cut(line[:min(len(line), 8)], []byte(" "))
	return bytes.EqualFold(word, []byte("type")) || bytes.EqualFold(word, []byte("height")) || bytes.EqualFold(word, []byte("width"))
}

func readMapHeader(l *lines) (height, width int, _ error) {
	for ; l.ok; l.next() {
		words := strings.Fields(strings.ToLower(string(l.text)))
		var err error
		switch {
		case len(words) == 0 || words[0] == "type":
		case len(words) == 1 && words[0] == "map" && height > 0 && width > 0:
			l.next()
			return height, width, rowpack.CheckHeader(height, width)
		case len(words) == 2 && words[0] == "height":
			height, err = strconv.Atoi(words[1])
		case len(words) == 2 && words[0] == "width":
			width, err = strconv.Atoi(words[1])
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return 0, 0, rowpack.AtLine(l.number, fmt.Sprintf(`%q stands where a map has "height N", "width N" and "map"`, rowpack.Excerpt(l.text)))
		}
	}
	return 0, 0, errors.Join(errors.New("the file ends inside a map's header"), l.err())
}
