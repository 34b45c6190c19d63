package rowpack

import (
	"bytes"
	"strings"

	"github.com/snakeq/snakeq/grid"
)

// Fields is one line of a table, cut at its separator.
type Fields struct {
	// Whole means that no line has a separator, since a space or the like is a cell.
	Whole bool

	List [][]byte // trimmed and unquoted, without the empty ones at either end
	Lead int      // how many empty ones came first
	Sep  byte     // 0 if there is only one field
}

// Split cuts a line into fields.
func (f *Fields) Split(line []byte) {
	if f.Whole {
		f.List, f.Lead, f.Sep = f.List[:0], 0, 0
		if len(line) > 0 {
			f.List = append(f.List, line)
		}
		return
	}
	f.cut(withoutWrapping(line))
	// A row that is indented with a tab, or quoted as a whole, is still a row.
	if lead := f.Lead; len(f.List) == 1 && len(f.List[0]) < len(line) {
		f.cut(f.List[0])
		f.Lead += lead
	}
	if len(f.List) == 1 {
		f.Sep = 0
	}
}

var (
	bracketedRow = Pattern(`^\s*(?:\[([^\[\]]*)\]|\(([^()]*)\)|\{([^{}]*)\})\s*[,;]?\s*$`)
	// labelOfR is how R prints a matrix's column and row numbers.
	labelOfR = Pattern(`^\s*\[(,\d+|\d+,)\]`)
)

// IsRowOfR reports whether a line begins with a label such as [,1] or [1,].
func IsRowOfR(line []byte) bool {
	start := bytes.TrimLeft(line, " ")
	return len(start) > 0 && start[0] == '[' && labelOfR().Match(start[:min(len(start), 16)])
}

// withoutWrapping drops the brackets around a row, or the backslash with which pandas wraps a wide one.
func withoutWrapping(line []byte) []byte {
	if bytes.HasSuffix(line, []byte(` \`)) {
		return line[:len(line)-1]
	}
	if start := bytes.TrimLeft(line, " \t"); len(start) == 0 || !strings.ContainsRune("[({", rune(start[0])) || IsRowOfR(line) {
		return line
	}
	if m := bracketedRow().FindSubmatch(line); m != nil {
		if inner := bytes.Join(m[1:], nil); bytes.ContainsAny(inner, ", ") {
			return inner
		}
	}
	return line
}

func (f *Fields) cut(line []byte) {
	f.List, f.Lead, f.Sep = f.List[:0], 0, Separator(line)
	if f.Sep == ' ' {
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	start, inQuotes, used := 0, false, 0
	// Two fields more than a row may have are enough to refuse it, even with an index.
	for i := 0; i <= len(line) && used < grid.MaxSide+2; i++ {
		if i < len(line) {
			if line[i] == '"' {
				inQuotes = !inQuotes
			}
			if inQuotes || line[i] != f.Sep {
				continue
			}
		}
		field := TrimSpace(line[start:i])
		if n := len(field); n >= 2 && field[0] == field[n-1] && (field[0] == '"' || field[0] == '\'') {
			field = TrimSpace(field[1 : n-1])
		}
		start = i + 1
		switch {
		case len(field) > 0:
			f.List = append(f.List, field)
			used = len(f.List)
		case f.Sep == ' ' || len(f.List) > grid.MaxSide+2:
		case len(f.List) == 0:
			f.Lead++
		default:
			f.List = append(f.List, field)
		}
	}
	f.List = f.List[:used]
}

// Separator picks the strongest one outside quotes. A comma yields to a tab or
// a semicolon, since beside them it is a decimal comma.
func Separator(line []byte) byte {
	if IsRowOfR(line) {
		return ' '
	}
	best, inQuotes := byte(' '), false
	for _, c := range line {
		switch {
		case c == '"':
			inQuotes = !inQuotes
		case inQuotes:
		case c == ';':
			return c
		case c == '\t', c == ',' && best == ' ':
			best = c
		}
	}
	return best
}

// Parse reads the fields after the first skip into r. A lone field is a row
// without separators.
func (f *Fields) Parse(r *Row, skip int) {
	r.Reset()
	if len(f.List) == 1 && skip == 0 {
		r.addEach(f.List[0])
		return
	}
	for _, field := range f.List[min(skip, len(f.List)):] {
		r.Add(field)
	}
}
