package bracket

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// HasRecordHeader reports whether head begins a table with one record a line and
// a bracketed grid in the column "grid", and returns its separator.
func HasRecordHeader(head []byte) (rune, bool) {
	end := bytes.IndexAny(head, "\r\n")
	if end < 0 || bytes.ContainsAny(head[:end], "[{") {
		return 0, false
	}
	var f rowpack.Fields
	f.Split(head[:end])
	named := slices.ContainsFunc(f.List, func(name []byte) bool { return knownKey(name) == "grid" })
	return rune(f.Sep), named && f.Sep != 0 && f.Sep != ' ' && rowpack.HoldsBrackets(head)
}

// ReadCSVRecords reads a table whose head HasRecordHeader has recognised.
func ReadCSVRecords(in io.Reader, head []byte, sep rune, out rowpack.Sink) error {
	if !bytes.Contains(head, []byte("\n")) {
		in = crToLF{in}
	}
	budget := &io.LimitedReader{R: in, N: rowpack.MaxToken}
	r := csv.NewReader(budget)
	r.Comma = sep
	header, err := r.Read()
	if err != nil {
		return err
	}
	p := parser{queue: &queue{out: out, records: 1}, named: true}
	for line := 1; ; {
		budget.N = rowpack.MaxToken
		values, err := r.Read()
		var syntax *csv.ParseError
		switch {
		case budget.N == 0:
			return rowpack.PastLimit(line+1, "a record is longer than 32 MB, over the limit")
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			line = syntax.StartLine
			p.add(item{line: line, fault: fmt.Sprintf("%v (a grid with commas needs quotes)", syntax.Err)})
		case err != nil:
			return err
		default:
			line, _ = r.FieldPos(0)
			p.csvRecord(header, values, line)
		}
		if err := p.flush(0); err != nil {
			return err
		} else if p.err != nil {
			return p.err
		}
	}
}

func (p *parser) csvRecord(header, values []string, line int) {
	var l labels
	mark := p.count()
	for i, value := range values {
		if key := knownKey(rowpack.TrimSpace([]byte(header[i]))); key == "grid" {
			p.quotedBrackets([]byte(value), line)
		} else {
			l.set(key, []byte(value))
		}
	}
	if p.count() == mark && p.err == nil {
		p.add(item{line: line, fault: `the column "grid" holds no list of rows`})
	}
	if p.count() == mark+1 {
		l.apply(p.last())
	}
}

// crToLF is for lines that end in CR alone, which encoding/csv does not know.
type crToLF struct{ io.Reader }

func (r crToLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
