package gridfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"

	"github.com/snakeq/snakeq/grid/gridfile/internal/bracket"
	"github.com/snakeq/snakeq/grid/gridfile/internal/npy"
	"github.com/snakeq/snakeq/grid/gridfile/internal/picture"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/grid/gridfile/internal/table"
)

// An entry is a file, or a member of an archive.
type entry struct {
	name   string
	member string
	walked bool              // it was not named outright, so it may be passed over
	whole  *io.SectionReader // its bytes, if they can be read out of order
	layers int               // how many times it was compressed
	depth  int               // how many archives it lies in
}

// headSize is how much of a file is looked at to tell its format.
const headSize = 64 << 10

var headBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headSize) }}

// readEntry sends an entry's records, and at least one unless it is passed over.
// It returns the error that ended the entry early, which it has already reported.
func (s *reading) readEntry(r io.Reader, e entry) error {
	first := s.index
	err := s.decode(r, e)
	if err == nil && s.index == first {
		err = fmt.Errorf("the file %w", errNoGrid)
	}
	switch {
	case err == nil || s.ended(err):
		return err
	case e.walked && errors.Is(err, errNoGrid) && !slices.Contains(gridExtensions, extension(e.name)),
		e.depth > 0 && errors.Is(err, npy.ErrFlatArray):
		s.skipped.Add(1)
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is cut short")
	}
	if stopped := s.emit(e.member, Record{Err: err}); stopped != nil {
		return stopped
	}
	return err
}

// decode opens containers, then hands the content to the reader of its format.
func (s *reading) decode(r io.Reader, e entry) error {
	in := headBuffers.Get().(*bufio.Reader)
	defer headBuffers.Put(in)
	in.Reset(&sticky{r: r})
	head, _ := in.Peek(headSize)
	if open := s.container(head); open != nil {
		return open(in, e)
	}
	out := func(found rowpack.Found) error {
		return s.emit(e.member, Record{ID: found.ID, Expected: found.Expected, Grid: found.Grid, Err: found.Err})
	}
	switch format := s.opts.Format; {
	case format == "png" || s.auto() && bytes.HasPrefix(head, []byte("\x89PNG")):
		return picture.ReadPNG(in, s.opts.Threshold, out)
	case format == "npy" || s.auto() && bytes.HasPrefix(head, []byte(npy.Magic)):
		return npy.Read(in, out)
	}
	return s.decodeText(toUTF8(in, head), extension(e.name), out)
}

func (s *reading) auto() bool { return s.opts.Format == "" || s.opts.Format == "auto" }

var (
	pnmHeader = regexp.MustCompile(`^P[1-6](\s|#[^\r\n]*)+\d+(\s|#[^\r\n]*)+\d+(\s|#|$)`)
	mapHeader = regexp.MustCompile(`^\s*(?i:type[ \t]+\w+\s+)?(?i:(height|width)[ \t]+\d+\s+)+(?i:map|[.@])`)
	// opening finds a text that begins with a bracket, but for comments and a code fence.
	opening = regexp.MustCompile("^(\\s|(//|```)[^\\r\\n]*)*[\\[{]")
)

func (s *reading) decodeText(in *bufio.Reader, ext string, out rowpack.Sink) error {
	head, _ := in.Peek(headSize)
	format := s.opts.Format
	if s.auto() {
		format = textFormat(head, ext)
	}
	switch format {
	case "pbm", "pgm":
		return picture.ReadPNM(in, s.opts.Threshold, out)
	case "map":
		return table.ReadMovingAI(in, out)
	case "json", "jsonl", "brackets":
		return bracket.Read(in, format != "brackets", out)
	case "binary":
		return fmt.Errorf("the file %w: it is binary, in no format that snakeq reads", errNoGrid)
	}
	if sep, ok := bracket.HasRecordHeader(head); ok {
		return bracket.ReadCSVRecords(in, head, sep, out)
	}
	return table.Read(in, out)
}

func textFormat(head []byte, ext string) string {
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

// toUTF8 drops a byte order mark, and converts UTF-16 with or without one.
func toUTF8(in *bufio.Reader, head []byte) *bufio.Reader {
	order := unicode.LittleEndian
	switch {
	case bytes.HasPrefix(head, []byte(rowpack.BOM)):
		_, _ = in.Discard(len(rowpack.BOM)) // they are in the buffer
		return in
	case len(head) < 4:
		return in
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		order = unicode.BigEndian
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
	default:
		return in
	}
	return bufio.NewReaderSize(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(in), headSize)
}

// A sticky reader repeats its first error. bufio reports an error only once,
// and one that a Peek swallowed would make a damaged file look complete.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
