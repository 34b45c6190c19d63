package record

import (
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A table streams, so it cannot know every width in advance. Columns only grow,
// those that have been empty so far are left out, and a change repeats the header.
// What does not fit the terminal moves to lines of its own, so nothing is cut off.
type table struct {
	out     io.Writer
	names   []string
	limit   int   // of a line's width; 0 for none
	widths  []int // 0 for a column that is left out
	isMoved []bool
	heading []string // the moved cells that stand above the latest row
	rows    [][]string
	changed bool
}

const (
	// maxWidth keeps one long cell from pushing every other row apart.
	maxWidth = 60
	gap      = 2
)

// These move first, then the hash, and then the widest but for the first column, which names its row.
// A heading stands above its rows, and only when it changes.
var notes, headings = []string{"error", "reason", "warning", "note", "path"}, []string{"source", "member"}

func newTable(to Target, columns []field.Type) *table {
	n := len(columns)
	t := &table{out: to.Out, limit: to.Width, widths: make([]int, n), isMoved: make([]bool, n), heading: make([]string, n)}
	for _, c := range columns {
		t.names = append(t.names, c.Name)
	}
	return t
}

func (t *table) Add(values []field.Value, _ grid.Grid) error {
	cells := make([]string, len(values))
	for i, v := range values {
		switch v.Kind {
		case field.TextValue:
			cells[i] = Clean(v.Text)
		case field.FieldValue:
			cells[i] = Clean(string(field.Unquote(v.Field.JSON)))
		case field.HashValue:
			cells[i] = hex.EncodeToString(v.Hash[:6]) // a table is for reading
		default:
			cells[i] = string(v.AppendPlain(nil))
		}
	}
	t.add(cells)
	return nil
}

func (t *table) Flush() error {
	if len(t.rows) == 0 {
		return nil
	}
	_, err := t.out.Write(t.render(nil))
	return err
}

func (t *table) Close() error { return t.Flush() }

func (t *table) add(cells []string) {
	for i, cell := range cells {
		width := max(uniseg.StringWidth(cell), len(t.names[i]))
		if t.limit == 0 {
			width = min(width, maxWidth)
		}
		if cell != "" && width > t.widths[i] && !t.isMoved[i] {
			t.widths[i] = width
			t.changed = true
		}
	}
	t.rows = append(t.rows, cells)
}

func (t *table) fit() {
	for t.limit > 0 {
		total, widest := -gap, 0
		for i, width := range t.widths {
			if width > 0 {
				total += width + gap
			}
			if width > 0 && (width >= t.widths[widest] || widest == 0 && t.widths[0] <= t.limit) {
				widest = i
			}
		}
		if total <= t.limit {
			return
		}
		for _, name := range slices.Backward(slices.Concat(notes, headings, []string{"hash"})) {
			if i := slices.Index(t.names, name); i >= 0 && t.widths[i] > 0 {
				widest = i
			}
		}
		t.widths[widest], t.isMoved[widest] = 0, true
	}
}

func (t *table) render(b []byte) []byte {
	if t.changed {
		t.fit()
		b = t.line(b, strings.Fields(strings.ToUpper(strings.Join(t.names, " "))))
	}
	for _, row := range t.rows {
		for i, name := range t.names {
			if t.isMoved[i] && slices.Contains(headings, name) && row[i] != t.heading[i] {
				b, t.heading[i] = t.wrap(b, name+": "+row[i]), row[i]
			}
		}
		b = t.line(b, row)
		for i, name := range t.names {
			if t.isMoved[i] && !slices.Contains(headings, name) && row[i] != "" {
				b = t.wrap(b, "  "+name+": "+row[i])
			}
		}
	}
	t.rows, t.changed = t.rows[:0], false
	return b
}

func (t *table) line(b []byte, cells []string) []byte {
	owed := 0 // spaces, written only if a cell follows
	for i, cell := range cells {
		if t.widths[i] == 0 {
			continue
		} else if cell != "" {
			b, owed = append(append(b, strings.Repeat(" ", owed)...), cell...), 0
		}
		owed += max(t.widths[i]-uniseg.StringWidth(cell), 0) + gap
	}
	return append(b, '\n')
}

// wrap breaks a text at spaces where it can, and indents the later lines.
func (t *table) wrap(b []byte, text string) []byte {
	const indent = "    "
	used := 0
	for word := range strings.SplitAfterSeq(text, " ") {
		width := uniseg.StringWidth(word)
		breaksBefore := used+width > t.limit && len(indent)+width <= t.limit
		for word != "" {
			var character string
			character, word, width, _ = uniseg.FirstGraphemeClusterInString(word, -1)
			if breaksBefore || used+width > t.limit && used > len(indent) {
				b, used, breaksBefore = append(b, "\n"+indent...), len(indent), false
			}
			b, used = append(b, character...), used+width
		}
	}
	return append(b, '\n')
}
