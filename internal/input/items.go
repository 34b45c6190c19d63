package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/bracket"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/input/table"
)

// An Item is a record, a value or a line of a file that holds no grids, such as one of answers.
type Item struct {
	Place    string // such as "line 3" or "record 3"
	IsRecord bool
	Fields   []field.Field // of a record
	Text     string        // of anything else; it is empty for an empty line
	Err      error         // why it cannot be read
}

// ReadItems reads JSON, CSV with a header, Parquet or plain lines, in any compression and encoding that
// grids may have. isHeader is shown the first lines in order, and tells the names of a header from the values of a plain line.
// It passes each item to yield until that returns false. An error means that the rest of the file is given up.
func ReadItems(content io.Reader, isHeader func(names []string) bool, yield func(Item) bool) error {
	r, err := newReader(context.Background(), Options{KeepFields: "*"})
	if err != nil {
		return err
	}
	r.rules.NoGrids = true
	items := itemReader{reading: &reading{Reader: r}, isHeader: isHeader, yield: yield}
	if err := items.open(content, entry{decode: items.decode}); !errors.Is(err, errStopped) {
		return rowpack.Contained(err)
	}
	return nil
}

type itemReader struct {
	*reading
	isHeader func(names []string) bool
	yield    func(Item) bool
}

func (r itemReader) send(unit string, number int, item Item) error {
	item.Place = unit + " " + strconv.Itoa(number)
	if !r.yield(item) {
		return errStopped
	}
	return nil
}

// valuesStart finds a record that spans lines, or a list of records or numbers. A list of letters is one value.
var valuesStart = rowpack.Pattern(`^\s*(\{[ \t]*[\r\n]|\[[ \t]*([-{\d\r\n]))`)

func (r itemReader) decode(in *bufio.Reader, head []byte, e entry) error {
	if f := r.newDetector("").binaryFormat(head); f.readWhole != nil {
		return r.withWhole(in, e, func(whole *io.SectionReader) error { return f.readWhole(r.recordDecoder(), whole) })
	}
	in, head = toUTF8(in, head)
	if start := head[:min(len(head), 512)]; bytes.IndexByte(start, 0) >= 0 && !utf8.Valid(start) {
		return errors.New("it is binary, and no Parquet: give JSON Lines, CSV, or plain lines")
	}
	if valuesStart().Match(head) {
		return r.readValues(in)
	}
	if header, found := keyed.FindFieldsHeader(head, r.isHeader); found {
		return header.Lines(in, head, "value", func(line keyed.Line) error {
			if line.Err != nil && len(line.Values) == 1 && strings.TrimSpace(line.Values[0]) == "" {
				return nil
			}
			return r.send("line", line.Number, Item{IsRecord: true, Fields: header.Fields(line.Values), Err: line.Err})
		})
	}
	return r.readLines(in)
}

// recordDecoder returns one that sends the fields of each record as an item.
func (r itemReader) recordDecoder() decoder {
	number := 0
	return r.newDecoder(entry{}, func(found rowpack.Found) error {
		if found.Fields == nil {
			return found.Err // the later records would be out of step
		}
		number++
		return r.send("record", number, Item{IsRecord: true, Fields: found.Fields})
	})
}

func (r itemReader) readValues(in io.Reader) error {
	number := 0
	err := bracket.ReadValues(in, func(value []byte) error {
		number++
		return r.send("record", number, itemOf(value))
	})
	if err != nil {
		return fmt.Errorf("record %d: %w", number+1, rowpack.Contained(err))
	}
	return nil
}

// readLines gives an empty line an item, so that the later ones keep their places; but not among records, nor at the end.
func (r itemReader) readLines(in io.Reader) error {
	lines := newLineReader(in)
	number, empty := 1, 0
	hasBegun, areRecords := false, false
	for ; lines.next(); number++ {
		line := bytes.TrimSpace(lines.piece)
		if len(line) == 0 && !lines.goesOn {
			empty++
			continue
		}
		if fence().Match(line) {
			continue
		}
		if !hasBegun {
			hasBegun, areRecords = true, bytes.HasPrefix(line, []byte("{"))
		}
		for ; empty > 0 && !areRecords; empty-- {
			if err := r.send("line", number-empty, Item{}); err != nil {
				return err
			}
		}
		if err := r.send("line", number, lines.item()); err != nil {
			return err
		}
	}
	if err := lines.scanner.Err(); err != nil {
		return rowpack.AtLine(number, err.Error())
	}
	return nil
}

// fence finds the line that begins or ends a block of Markdown.
var fence = rowpack.Pattern("^```[ \\w-]*$")

// A lineReader reads lines of any length, a long one in pieces.
type lineReader struct {
	scanner *bufio.Scanner
	piece   []byte // what is unread of the latest
	goesOn  bool   // the line has more pieces
}

func newLineReader(in io.Reader) *lineReader {
	l := &lineReader{scanner: bufio.NewScanner(in)}
	l.scanner.Buffer(nil, rowpack.MaxToken)
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := table.SplitLine(data, atEOF)
		l.goesOn = n == 0 && len(data) >= rowpack.MaxToken
		if l.goesOn {
			return len(data) - 1, data[:len(data)-1], nil // the last byte may begin the line's end
		}
		return n, line, err
	})
	return l
}

func (l *lineReader) next() bool {
	hasPiece := l.scanner.Scan()
	l.piece = l.scanner.Bytes()
	return hasPiece
}

// Read reads the rest of the current line.
func (l *lineReader) Read(p []byte) (int, error) {
	for len(l.piece) == 0 {
		if !l.goesOn || !l.next() {
			return 0, io.EOF
		}
	}
	n := copy(p, l.piece)
	l.piece = l.piece[n:]
	return n, nil
}

// item reads the current line. A record that is too long keeps its short fields.
func (l *lineReader) item() Item {
	line := bytes.TrimSpace(l.piece)
	if !l.goesOn {
		return itemOf(line)
	}
	item := Item{Err: errTooLong}
	if bytes.HasPrefix(line, []byte("{")) {
		_ = bracket.ReadValues(l, func(record []byte) error { // after an error, the item says what is wrong
			item = itemOf(record)
			return errStopped
		})
	}
	_, _ = io.Copy(io.Discard, l) // the scanner keeps an error
	return item
}

const tooLong = "is longer than 32 MB, over the limit"

var errTooLong = errors.New("it " + tooLong)

func itemOf(text []byte) Item {
	switch {
	case string(text) == bracket.TooLong:
		return Item{Err: errTooLong}
	case text[0] != '{':
		return Item{Text: string(text)}
	}
	object := bracket.AsJSON(text)
	if object[0] != '{' {
		return Item{Err: fmt.Errorf("%q is not well-formed JSON", rowpack.Excerpt(text))}
	}
	item := Item{IsRecord: true}
	for name, value := range field.Members(object) {
		f := field.Field{Name: name, JSON: value}
		if string(value) == bracket.TooLong {
			f = field.Field{Name: name, Fault: tooLong}
		}
		item.Fields = append(item.Fields, f)
	}
	return item
}
