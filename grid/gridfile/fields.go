package gridfile

import (
	"bytes"

	"github.com/snakeq/snakeq/grid"
)

// fields is one line of a table, cut at its separator.
type fields struct {
	list [][]byte // trimmed and unquoted, without the empty ones at either end
	lead int      // how many empty ones came first
	sep  byte     // 0 if there is only one field
}

func (f *fields) split(line []byte) {
	f.cut(line)
	// A row that is indented with a tab, or quoted as a whole, is still a row.
	if lead := f.lead; len(f.list) == 1 && len(f.list[0]) < len(line) {
		f.cut(f.list[0])
		f.lead += lead
	}
	if len(f.list) == 1 {
		f.sep = 0
	}
}

func (f *fields) cut(line []byte) {
	f.list, f.lead, f.sep = f.list[:0], 0, separator(line)
	if f.sep == ' ' {
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	start, inQuotes, used := 0, false, 0
	// Two fields more than a row may have are enough to refuse it, even with an index.
	for i := 0; i <= len(line) && used < grid.MaxSide+2; i++ {
		if i < len(line) {
			if inQuotes = inQuotes != (line[i] == '"'); inQuotes || line[i] != f.sep {
				continue
			}
		}
		field := trimSpace(line[start:i])
		if n := len(field); n >= 2 && field[0] == field[n-1] && (field[0] == '"' || field[0] == '\'') {
			field = trimSpace(field[1 : n-1])
		}
		switch start = i + 1; {
		case len(field) > 0:
			f.list = append(f.list, field)
			used = len(f.list)
		case f.sep == ' ' || len(f.list) > grid.MaxSide+2:
		case len(f.list) == 0:
			f.lead++
		default:
			f.list = append(f.list, field)
		}
	}
	f.list = f.list[:used]
}

// separator picks the strongest one outside quotes. A comma yields to a tab or
// a semicolon, since beside them it is a decimal comma.
func separator(line []byte) byte {
	best, inQuotes := byte(' '), false
	for _, c := range line {
		switch inQuotes = inQuotes != (c == '"'); {
		case inQuotes:
		case c == ';':
			return c
		case c == '\t', c == ',' && best == ' ':
			best = c
		}
	}
	return best
}

// parse reads the fields after the first skip into r. A lone field is a row
// without separators.
func (f *fields) parse(r *row, skip int) {
	r.reset()
	if len(f.list) == 1 && skip == 0 {
		r.addEach(f.list[0])
		return
	}
	for _, field := range f.list[min(skip, len(f.list)):] {
		r.add(field)
	}
}
