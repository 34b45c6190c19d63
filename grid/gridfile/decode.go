package gridfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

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
	stream *stream           // where they come from, if that is a pipe and nothing lies in between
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
	return s.endEntry(e, first, s.decode(r, e))
}

// endEntry reports how an entry ended, whose records began at the index first.
func (s *reading) endEntry(e entry, first int, err error) error {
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
	head := s.peekHead(in, e)
	if open := s.container(head); open != nil {
		return open(in, e)
	}
	ext, out := extension(e.name), s.sink(e.member)
	var ready rowpack.Ready
	if e.stream != nil {
		raw := in
		ready = func(within time.Duration) bool { return raw.Buffered() > 0 || e.stream.ready(within) }
	}
	format := s.opts.binaryFormat(head)
	if format == "" {
		if isUTF16(head) {
			ready = nil
		}
		in, head = toUTF8(in, head)
		format = s.opts.textFormat(head, ext)
	}

	switch format {
	case "png":
		return picture.ReadPNG(in, s.opts.Threshold, out)
	case "npy":
		return npy.Read(in, out)
	case "pbm", "pgm":
		return picture.ReadPNM(in, ready, s.opts.Threshold, out)
	case "map":
		return table.ReadMovingAI(in, out)
	case "json", "jsonl", "brackets":
		return bracket.Read(in, ready, isJSON(format), out)
	case "binary":
		return fmt.Errorf("the file %w: it is binary, in no format that snakeq reads", errNoGrid)
	}
	if sep, ok := bracket.HasRecordHeader(head); ok {
		return bracket.ReadCSVRecords(in, head, sep, out)
	}
	return table.Read(in, out)
}

// peekHead returns the start of an entry. Of a slow stream it returns less, if that already shows
// a format whose records can be read as they come. More could not change that format.
func (s *reading) peekHead(in *bufio.Reader, e entry) []byte {
	for deadline := time.Now().Add(rowpack.Pause); e.stream != nil && in.Buffered() < headSize; {
		if left := time.Until(deadline); left <= 0 || !e.stream.ready(left) {
			head, _ := in.Peek(in.Buffered())
			format := s.opts.formatOf(head, extension(e.name))
			if (isJSON(format) || format == "pbm" || format == "pgm") && s.container(head) == nil && bytes.Contains(head, []byte("\n")) {
				return head
			}
			deadline = time.Now().Add(rowpack.Pause)
		}
		if _, err := in.Peek(in.Buffered() + 1); err != nil {
			break
		}
	}
	head, _ := in.Peek(headSize)
	return head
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
