package bracket

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// JSON Lines is read in ranges that meet at cuts. A cut is the start of a line that
// begins with a bracket, after a line that looks like one whole value. That is only a
// guess: the parser of the range before proves it, by arriving there between two values.

// A Range is a stretch of JSON Lines that begins at a cut, or at the start of its file.
type Range struct {
	IsLines   bool  // as in a Form
	Continues bool  // it begins at a cut
	Length    int64 // up to the next cut
	// Overran is set if that cut turns out to be wrong. Reading then goes on to the end of the input.
	Overran *bool
}

// rangeBlockSize keeps a block in the core's own cache, from its reading to its parsing.
const rangeBlockSize = 256 << 10

// ReadRange is Read for a range, on one core. It returns how many lines the range has.
func ReadRange(in io.Reader, r Range, rules keyed.Rules, out rowpack.Sink) (lines int, _ error) {
	blocks := blockReader{in: in, size: int(min(r.Length, rangeBlockSize-headroom)) + headroom}
	p := newParser(blocks, rules, Form{IsJSON: true, IsLines: r.IsLines}, &queue{out: out})
	if r.Continues {
		p.lastValue, p.values = wholeLine, 1
	}
	p.cutAt, p.overran = r.Length, r.Overran
	err := p.run()
	return p.tok.line - 1, err
}

// LooksLikeLines reports whether the head of a JSON text shows a cut, or has a first line too long to tell.
func LooksLikeLines(head []byte) bool {
	if bytes.IndexByte(head, '\n') >= 0 {
		_, found, _ := FindCut(bytes.NewReader(head), 0, int64(len(head))) // memory cannot fail
		return found
	}
	start := bytes.ReplaceAll(head[:min(len(head), 16)], []byte(" "), nil)
	return !bytes.HasPrefix(start, []byte("[[[")) && !bytes.HasPrefix(start, []byte("[{"))
}

// A lineShape is what FindCut has seen of a line.
type lineShape struct {
	first, last   byte // last is not white space; it is 0 in a blank line
	depth, quotes int
	begun         bool
}

func (s *lineShape) add(text []byte) {
	if len(text) > 0 && !s.begun {
		s.first, s.begun = text[0], true
	}
	if trimmed := bytes.TrimRight(text, " \t\r"); len(trimmed) > 0 {
		s.last = trimmed[len(trimmed)-1]
	}
	count := func(c byte) int { return bytes.Count(text, []byte{c}) }
	s.depth += count('[') + count('{') - count(']') - count('}')
	s.quotes += count('"') - bytes.Count(text, []byte(`\"`))
}

func opensValue(c byte) bool { return c == '[' || c == '{' }

func (s *lineShape) isWhole() bool {
	return opensValue(s.first) && (s.last == ']' || s.last == '}') && s.depth == 0 && s.quotes%2 == 0
}

var cutBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// FindCut returns the first cut whose whole line begins at from or later, and before limit.
func FindCut(file io.ReaderAt, from, limit int64) (cut int64, found bool, _ error) {
	buf := cutBuffers.Get().(*[32 << 10]byte)
	defer cutBuffers.Put(buf)
	// Reading begins a byte early, to see whether a line begins at from. What comes before
	// that line is given a start that no value has.
	line, afterWhole := lineShape{begun: from > 0}, false
	// The reads begin at fixed offsets, so that two callers agree on a quote whose backslash is in the read before.
	for at := max(from-1, 0); ; {
		n, err := file.ReadAt(buf[:len(buf)-int(at%int64(len(buf)))], at)
		for text := buf[:n]; len(text) > 0; {
			if !line.begun && afterWhole && opensValue(text[0]) {
				return at, true, nil
			}
			isCandidate := line.begun && opensValue(line.first)
			if at >= limit && !afterWhole && !isCandidate {
				return 0, false, nil
			}
			part, rest, ended := bytes.Cut(text, []byte{'\n'})
			line.add(part)
			at += int64(len(text) - len(rest))
			text = rest
			if !ended {
				break
			}
			if line.last != 0 { // blank lines may lie between the whole line and the cut
				afterWhole = line.isWhole()
			}
			line = lineShape{}
		}
		if errors.Is(err, io.EOF) {
			return 0, false, nil
		}
		if err != nil {
			return 0, false, err
		}
	}
}

// CountLines counts line ends as the parser does: LF, CRLF or CR.
func CountLines(in io.Reader) (lines int) {
	buf := cutBuffers.Get().(*[32 << 10]byte)
	defer cutBuffers.Put(buf)
	afterCR := false
	for {
		n, err := in.Read(buf[:])
		if text := buf[:n]; n > 0 {
			lines += bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
			if afterCR && text[0] == '\n' {
				lines--
			}
			afterCR = text[n-1] == '\r'
		}
		if err != nil {
			return lines
		}
	}
}
