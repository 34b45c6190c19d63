package gridfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid/gridfile/internal/bracket"
	"github.com/snakeq/snakeq/grid/gridfile/internal/keyed"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/grid/gridfile/internal/table"
	"github.com/snakeq/snakeq/internal/field"
)

// An Item is a record, a value or a line of a file that holds no grids, such as one of answers.
type Item struct {
	Place    string // such as "line 3" or "record 3"
	IsRecord bool
	Fields   []Field // of a record
	Text     string  // of anything else; it is empty for an empty line
	Err      error   // why it cannot be read
}

// ReadItems reads JSON, CSV with a header, Parquet or plain lines, in any compression and encoding that
// grids may have. isHeader tells the names of a header from the values of a plain line. It passes each
// item to yield until that returns false. An error means that the rest of the file is given up.
func ReadItems(content io.Reader, isHeader func(names []string) bool, yield func(Item) bool) error {
	r, err := Open(nil, Options{KeepFields: "*"})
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
	if r.newDetector("").binaryFormat(head) == "parquet" {
		return r.withWhole(in, e, r.readParquet)
	}
	in, head = toUTF8(in, head)
	if bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0 {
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

func (r itemReader) readParquet(whole *io.SectionReader) error {
	number := 0
	return r.newDecoder(entry{}, func(found rowpack.Found) error {
		if found.Fields == nil {
			return found.Err // the later records would be out of step
		}
		number++
		return r.send("record", number, Item{IsRecord: true, Fields: found.Fields})
	}).readParquet(whole, 0, whole.Size())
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
func (r itemReader) readLines(in io.Reader) (err error) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, rowpack.MaxToken)
	lines.Split(table.SplitLine)
	number, empty, amongRecords := 1, 0, false
	for ; err == nil && lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		switch {
		case len(line) == 0:
			empty++
			continue
		case bytes.HasPrefix(line, []byte("```")):
			continue
		}
		amongRecords = amongRecords || line[0] == '{'
		for ; empty > 0 && !amongRecords && err == nil; empty-- {
			err = r.send("line", number-empty, Item{})
		}
		if err == nil {
			err = r.send("line", number, itemOf(line))
		}
	}
	switch {
	case err != nil || lines.Err() == nil:
		return err
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return rowpack.AtLine(number, "the line is longer than 32 MB, over the limit")
	}
	return rowpack.AtLine(number, lines.Err().Error())
}

func itemOf(text []byte) Item {
	if text[0] != '{' {
		return Item{Text: string(text)}
	}
	object := bracket.AsJSON(text)
	if object[0] != '{' {
		return Item{Err: fmt.Errorf("%q is not well-formed JSON", rowpack.Excerpt(text))}
	}
	item := Item{IsRecord: true}
	for name, value := range field.Members(object) {
		item.Fields = append(item.Fields, Field{Name: name, JSON: value})
	}
	return item
}
