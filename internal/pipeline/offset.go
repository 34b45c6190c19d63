package pipeline

import (
	"github.com/snakeq/snakeq/internal/batch/task"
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

// Apply makes a label of the shard count from the start of its file.
func (o Offset) Apply(l *task.Label) {
	l.Index += o.index
	if l.Line > 0 {
		l.Line += o.lines
	}
}
