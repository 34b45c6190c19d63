package table

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// refuseHiddenRow fails the grid if a line of text beside its rows holds one more, as in: maze = """..#.
func (t *table) refuseHiddenRow(text []byte, line int, rows style) {
	if t.builder.Cols < grid.MinSide {
		return
	}
	if rows.sep == 0 && t.holdsJoinedCells(text, rows) || rows.sep != 0 && t.holdsSeparatedCells(text) {
		t.builder.Fail(line, fmt.Sprintf("%q may hold a row of the grid: give the row a line of its own, or add an empty line", rowpack.Excerpt(bytes.TrimSpace(text))))
	}
}

// holdsJoinedCells looks for a row's worth of cells without separators, in the alphabet of the rows.
func (t *table) holdsJoinedCells(text []byte, rows style) bool {
	row := rowpack.Row{Symbols: t.rules.Symbols}
	for start := 0; start < len(text); {
		end := start
		for row.Reset(); end < len(text); {
			if length := row.AddOwn(text[end:]); length > 0 {
				end += length
			} else if rows.hasCell(text[end]) {
				row.Push(0)
				end++
			} else {
				break
			}
		}
		cells := text[start:end]
		isMarks := len(bytes.Trim(cells, "SEFG")) == 0 && row.Own == 0
		isInWord := rows.digits && (isWordAt(text, start-1) || isWordAt(text, end))
		// One more cell may be a full stop. Many more of one kind are a rule or an indent.
		isRule := row.Cells > t.builder.Cols+1 && bytes.Count(cells, cells[:1]) == len(cells) || len(bytes.TrimSpace(cells)) == 0
		if row.Cells >= t.builder.Cols && !isInWord && !isRule && !isMarks {
			return true
		}
		start = max(end, start+1)
	}
	return false
}

// hasCell reports whether a character is a cell in rows of this style.
func (s style) hasCell(c byte) bool {
	isArt := c == '#' || c == '.'
	return rowpack.IsMark(c) || s.digits && rowpack.IsBit(c) || s.art && isArt
}

func isWordAt(text []byte, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return rowpack.IsDigit(c) || c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// holdsSeparatedCells looks for a row's worth of consecutive words that are cells.
func (t *table) holdsSeparatedCells(text []byte) bool {
	row, streak := rowpack.Row{Symbols: t.rules.Symbols}, 0
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t,;:=\"'`*|\\<>[](){}!?\u00a0：。", r) }) {
		if len(word) > 1 {
			word = bytes.TrimSuffix(word, []byte("."))
		}
		row.Reset()
		if row.Add(word); !row.Valid() && (len(word) > 1 || !rowpack.IsMark(word[0])) {
			streak = 0
		} else if streak++; streak == t.builder.Cols {
			return true
		}
	}
	return false
}
