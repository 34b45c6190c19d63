package keyed

import (
	"bufio"
	"io"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// escapedQuote finds what standard CSV cannot have: a quote after a backslash that is neither doubled nor the end of its field.
var escapedQuote = rowpack.Pattern(`\\"[^",;\t\r\n ]`)

// standardQuotes turns the backslashes of quoted fields into standard CSV, which is all that encoding/csv reads.
type standardQuotes struct {
	in                  *bufio.Reader
	inQuotes, owesQuote bool
}

func newStandardQuotes(in io.Reader) *standardQuotes { return &standardQuotes{in: bufio.NewReader(in)} }

func (r *standardQuotes) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if r.owesQuote {
			p[n], r.owesQuote = '"', false
			continue
		}
		if p[n], err = r.in.ReadByte(); err != nil {
			break
		}
		if p[n] == '"' {
			r.inQuotes = !r.inQuotes
		} else if p[n] == '\\' && r.inQuotes {
			if next, _ := r.in.Peek(1); string(next) == `"` || string(next) == `\` { // an error comes again
				p[n], r.owesQuote = next[0], next[0] == '"'
				_, _ = r.in.Discard(1) // it is in the buffer
			}
		}
	}
	return n, err
}
