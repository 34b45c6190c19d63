package output

import (
	"bytes"
	"io"
	"strings"
	"unicode"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// A csvTable has one record to a line. A list or a record in a cell is JSON.
type csvTable struct{ behind }

func newCSV(out io.Writer, columns []field.Type) *csvTable {
	t := &csvTable{behind{out: out}}
	for _, column := range columns {
		t.buf = append(appendCell(t.buf, field.Guard(column.Name)), ',')
	}
	t.buf[len(t.buf)-1] = '\n'
	return t
}

// checkCSV refuses what a terminal would act on, since CSV has no way to spell it that could be read back.
func checkCSV(f *field.Field) error {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }
	if strings.ContainsFunc(f.Name, isControl) || !f.HoldsGrid() && bytes.ContainsFunc(field.Unquote(f.JSON), isControl) {
		return unfit(f.Name, "has a control character, which CSV cannot hold as text")
	}
	return nil
}

func (t *csvTable) add(values [][]byte, g grid.Grid) error {
	for _, value := range values {
		if bytes.Contains(value, field.Grid) {
			t.buf = append(t.buf, '"')
			if err := t.addValue(value, g, doubleQuotes); err != nil {
				return err
			}
			t.buf = append(t.buf, '"', ',')
		} else {
			t.buf = append(appendCell(t.buf, field.Guard(string(field.Unquote(value)))), ',')
		}
	}
	t.buf[len(t.buf)-1] = '\n'
	return t.sendIfFull()
}

func doubleQuotes(b, text []byte) []byte {
	return append(b, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
}

// appendCell also quotes what another separator would cut, and spaces that a reader might trim.
func appendCell(b []byte, text string) []byte {
	if !strings.ContainsAny(text, "\",;\t\r\n") && text == strings.TrimSpace(text) {
		return append(b, text...)
	}
	return append(doubleQuotes(append(b, '"'), []byte(text)), '"')
}
