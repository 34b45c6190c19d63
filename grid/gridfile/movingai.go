package gridfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
)

// readMovingAI reads maps in the format of the Moving AI Lab's benchmarks.
func readMovingAI(in io.Reader, out sink) error {
	var b builder
	var r row
	l := newLines(in)
	for l.ok {
		b.reset(l.number)
		height, width, err := readMapHeader(l)
		if err != nil {
			return err
		}
		for ; l.ok && !startsMap(l.text); l.next() {
			text := bytes.TrimSpace(l.text)
			if len(text) == 0 {
				continue
			} else if b.rows == grid.MaxSide {
				return pastLimit(l.number, tooManyRows)
			}
			r.reset()
			for i, c := range text {
				switch c {
				case '.', 'G', 'S':
					r.push(0)
				case '@', 'O', 'T', 'W':
					r.push(1)
				default:
					r.pushBad(text[i : i+1])
				}
			}
			if r.n != width {
				b.fail(l.number, fmt.Sprintf("the header says %d columns, row %d has %d", width, b.rows+1, r.n))
			}
			b.add(&r, l.number)
		}
		if err := l.err(); err != nil {
			return err
		}
		if b.rows != height {
			b.fail(b.line, fmt.Sprintf("the header says %d rows, found %d", height, b.rows))
		}
		if err := out(b.record()); err != nil {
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
			return height, width, checkHeader(height, width)
		case len(words) == 2 && words[0] == "height":
			height, err = strconv.Atoi(words[1])
		case len(words) == 2 && words[0] == "width":
			width, err = strconv.Atoi(words[1])
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return 0, 0, atLine(l.number, fmt.Sprintf(`%q stands where a map has "height N", "width N" and "map"`, excerpt(l.text)))
		}
	}
	return 0, 0, errors.Join(errors.New("the file ends inside a map's header"), l.err())
}
