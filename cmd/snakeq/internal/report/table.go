package report

import (
	"strings"

	"github.com/rivo/uniseg"
)

// A table streams, so it cannot know every width in advance. Columns only grow,
// those that have been empty so far are left out, and a change repeats the header.
type table struct {
	header  []string
	widths  []int // 0 for a column that is left out
	rows    [][]string
	changed bool
}

// maxWidth keeps one long cell from pushing every other row apart.
const maxWidth = 60

func newTable(columns []string) *table {
	return &table{header: strings.Split(strings.ToUpper(strings.Join(columns, " ")), " "), widths: make([]int, len(columns))}
}

func (t *table) add(cells []string) {
	for i, cell := range cells {
		if width := min(max(uniseg.StringWidth(cell), len(t.header[i])), maxWidth); cell != "" && width > t.widths[i] {
			t.widths[i], t.changed = width, true
		}
	}
	t.rows = append(t.rows, cells)
}

func (t *table) render(b []byte) []byte {
	if t.changed {
		b = t.line(b, t.header)
	}
	for _, row := range t.rows {
		b = t.line(b, row)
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
		owed += max(t.widths[i]-uniseg.StringWidth(cell), 0) + 2
	}
	return append(b, '\n')
}
