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

// isUTF16 goes by the byte order mark.
func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// toUTF8 decodes a text by its byte order mark, or takes it for UTF-8. It returns the text and its head.
func toUTF8(in *bufio.Reader, head []byte) (*bufio.Reader, []byte) {
	if isUTF16(head) {
		in = bufio.NewReaderSize(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(in), headSize)
		head, _ = in.Peek(headSize)
	} else if bytes.HasPrefix(head, []byte(rowpack.BOM)) {
		// This is no case for the decoder, whose full head a slow stream would have to wait for.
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
