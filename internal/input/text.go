package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// utf16Order recognises UTF-16, with or without a byte order mark.
func utf16Order(head []byte) (_ unicode.Endianness, isUTF16 bool) {
	switch {
	case len(head) < 4:
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return unicode.BigEndian, true
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return unicode.LittleEndian, true
	}
	return unicode.LittleEndian, false
}

func isUTF16(head []byte) bool {
	_, is := utf16Order(head)
	return is
}

// toUTF8 drops a byte order mark, and converts UTF-16. It returns the text and its head.
func toUTF8(in *bufio.Reader, head []byte) (*bufio.Reader, []byte) {
	if order, is := utf16Order(head); is {
		in = bufio.NewReaderSize(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(in), headSize)
		head, _ = in.Peek(headSize)
	} else if bytes.HasPrefix(head, []byte(rowpack.BOM)) {
		size := len(head) - len(rowpack.BOM)
		if len(head) == headSize {
			size = headSize
		}
		_, _ = in.Discard(len(rowpack.BOM)) // they are in the buffer
		head, _ = in.Peek(size)
	}
	return in, head
}

// fromHTML returns the text that a page shows, and its head.
func fromHTML(page io.Reader) (*bufio.Reader, []byte) {
	lines := bufio.NewScanner(page)
	lines.Buffer(nil, rowpack.MaxToken)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.LastIndexAny(data, "\r\n") + 1; end > 0 && !atEOF {
			return end, data[:end], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	in := bufio.NewReaderSize(&pageText{lines: lines}, headSize)
	head, _ := in.Peek(headSize)
	return in, head
}

// A pageText converts some whole lines at a time.
type pageText struct {
	lines  *bufio.Scanner
	unread []byte
}

func (t *pageText) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		switch hasMore := t.lines.Scan(); {
		case hasMore:
			t.unread = rowpack.FromHTML(t.lines.Bytes())
		case errors.Is(t.lines.Err(), bufio.ErrTooLong):
			return 0, rowpack.Limit("a line of HTML is longer than 32 MB, over the limit")
		default:
			return 0, cmp.Or(t.lines.Err(), io.EOF)
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}
