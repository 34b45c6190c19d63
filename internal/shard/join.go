package shard

import (
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/task"
)

// An Offset is what the ranges before a shard add to its indexes and line numbers.
// The zero value is that of a batch's first shard.
type Offset struct{ index, lines int }

// After returns the offset of the shard after one that has this offset.
func (o Offset) After(c task.Closing) Offset {
	if !c.Continues {
		return Offset{}
	}
	return Offset{o.index + c.Rows, o.lines + c.Lines}
}

// Apply makes a shard's rows count from the start of their file.
func (o Offset) Apply(rows []task.Row) {
	if o == (Offset{}) {
		return
	}
	for i := range rows {
		rows[i].Index += o.index
		if rows[i].Error != "" {
			rows[i].Error = o.shiftLine(rows[i].Error)
		}
	}
}

// shiftLine mends the line that an error begins with. Any later one counts within a string.
func (o Offset) shiftLine(message string) string {
	place, cause, _ := strings.Cut(message, ":")
	number, isLine := strings.CutPrefix(place, "line ")
	line, err := strconv.Atoi(number)
	if !isLine || err != nil {
		return message
	}
	return "line " + strconv.Itoa(line+o.lines) + ":" + cause
}
