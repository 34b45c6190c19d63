package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// maxLine fits the widest row that numpy.savetxt writes, several times over.
const maxLine = 4 << 20

// lines reads lines that end in LF, CRLF or CR, with one line of look-ahead.
type lines struct {
	scanner      *bufio.Scanner
	text, ahead  []byte // each with slack in its capacity
	number       int    // of text
	ok, aheadOK  bool
	emptyForLong int // bytes since the last line that was not empty
	spaceIsCell  bool
}

func newLines(in io.Reader, symbols *rowpack.Symbols) *lines {
	l := &lines{scanner: bufio.NewScanner(in), number: -1, spaceIsCell: symbols.HaveSeparator()}
	l.scanner.Buffer(nil, maxLine)
	l.scanner.Split(SplitLine)
	l.next()
	l.next()
	return l
}

func (l *lines) next() {
	l.text, l.ahead, l.ok = l.ahead, l.text[:0], l.aheadOK
	l.number++
	l.aheadOK = l.emptyForLong <= rowpack.MaxToken && l.scanner.Scan()
	if !l.aheadOK {
		return
	}
	raw := l.scanner.Bytes()
	l.ahead = append(slices.Grow(l.ahead, len(raw)+rowpack.Slack), bytes.TrimPrefix(raw, []byte(rowpack.BOM))...)
	l.emptyForLong += len(raw) + 1
	if !l.isBlank(l.ahead) {
		l.emptyForLong = 0
	}
}

// err returns what ended the lines early, once they have ended.
func (l *lines) err() error {
	switch err := l.scanner.Err(); {
	case l.ok:
		return nil
	case errors.Is(err, bufio.ErrTooLong):
		return rowpack.PastLimit(l.number, "the line is longer than 4 MB, over the size limit")
	case l.emptyForLong > rowpack.MaxToken:
		return rowpack.PastLimit(l.number, "empty lines run on for more than 32 MB, over the limit")
	default:
		return err
	}
}

// SplitLine is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func SplitLine(data []byte, atEOF bool) (int, []byte, error) {
	// Search a little at a time, or a file without any LF would take quadratic time.
	for from := 0; from < len(data); from += 512 {
		part := data[from:min(from+512, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = from + cr
			switch {
			case end+1 == len(data) && !atEOF:
				return 0, nil, nil
			case end+1 < len(data) && data[end+1] == '\n':
				return end + 2, data[:end], nil
			}
			return end + 1, data[:end], nil
		} else if end >= 0 {
			return from + end + 1, data[:from+end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// isBlank reports whether a line has no content: a spreadsheet saves an empty row as separators.
func (l *lines) isBlank(line []byte) bool {
	return len(line) == 0 || !l.spaceIsCell && !rowpack.IsDigit(line[0]) && len(bytes.TrimLeft(line, " \t,;\"\x1a\u00a0")) == 0
}
