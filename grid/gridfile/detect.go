package gridfile

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"github.com/snakeq/snakeq/grid/gridfile/internal/bracket"
	"github.com/snakeq/snakeq/grid/gridfile/internal/npy"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/grid/gridfile/internal/table"
)

func isJSON(format string) bool { return format == "json" || format == "jsonl" }

func (o *Options) auto() bool { return o.Format == "" || o.Format == "auto" }

// formatOf returns the format of a file that is neither a container nor in UTF-16.
func (o *Options) formatOf(head []byte, ext string) string {
	if format := o.binaryFormat(head); format != "" {
		return format
	}
	return o.textFormat(bytes.TrimPrefix(head, []byte(rowpack.BOM)), ext)
}

// binaryFormat returns "" for what must be decoded as text before its format can be told.
func (o *Options) binaryFormat(head []byte) string {
	switch {
	case o.Format == "png" || o.auto() && bytes.HasPrefix(head, []byte("\x89PNG")):
		return "png"
	case o.Format == "npy" || o.auto() && bytes.HasPrefix(head, []byte(npy.Magic)):
		return "npy"
	}
	return ""
}

var (
	pnmHeader = regexp.MustCompile(`^P[1-6](\s|#[^\r\n]*)+\d+(\s|#[^\r\n]*)+\d+(\s|#|$)`)
	mapHeader = regexp.MustCompile(`^\s*(?i:type[ \t]+\w+\s+)?(?i:(height|width)[ \t]+\d+\s+)+(?i:map|[.@])`)
	// opening finds a text that begins with a bracket, but for comments and a code fence.
	opening = regexp.MustCompile("^(\\s|(//|```)[^\\r\\n]*)*[\\[{]")
)

func (o *Options) textFormat(head []byte, ext string) string {
	if !o.auto() {
		return o.Format
	}
	opens := opening.Match(head)
	switch _, records := bracket.HasRecordHeader(head); {
	case pnmHeader.Match(head):
		return "pbm"
	case mapHeader.Match(head):
		return "map"
	case opens && slices.Contains([]string{"", ".json", ".jsonl", ".ndjson"}, ext):
		return "json"
	case records:
		return "csv"
	case rowpack.HoldsBrackets(head):
		return "brackets"
	case bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0 && !table.HasRow(head):
		return "binary"
	case len(head) == headSize && !table.HasRow(head) && (opens || bytes.ContainsAny(head, "\r\n")):
		return "brackets" // the grids may come after a long preface
	}
	return "table"
}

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
