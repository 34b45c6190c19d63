// Package rowpack is what the readers of all formats share: it reads cells, packs
// them into rows, and collects the rows of a grid.
package rowpack

import (
	"fmt"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

// A Found is one grid, or one place where a grid could not be read.
type Found struct {
	ID       string
	Expected *int
	Grid     grid.Grid
	Marks    Marks
	Fields   []field.Field // of its record, if the rules ask for them
	Err      error
}

// A Sink takes what is found, and returns an error once its caller has had enough.
// A format's reader sends it every grid, good or bad. The reader returns an
// error only when it cannot go on, and that becomes the file's last record.
type Sink func(Found) error

// A LimitError ends the reading of a file that is past one of the limits.
type LimitError struct{ Cause string }

func (e LimitError) Error() string { return e.Cause + "; the rest of the file is given up" }

// Limit returns a LimitError.
func Limit(cause string) error { return LimitError{cause} }

// PastLimit returns a LimitError that names its line.
func PastLimit(line int, what string) error { return Limit(fmt.Sprintf("line %d: %s", line, what)) }

// AtLine returns the error for a fault, or nil if there is none.
func AtLine(line int, fault string) error {
	if fault == "" {
		return nil
	}
	return fmt.Errorf("line %d: %s", line, fault)
}

// CheckHeader checks a size that a header claims, before anything is allocated for it.
func CheckHeader(rows, cols int) error {
	if rows > grid.MaxSide || cols > grid.MaxSide {
		return Limit("header: " + grid.CheckSize(rows, cols).Error())
	}
	return nil
}

// RowBytes returns how many bytes a packed row takes.
func RowBytes(cols int) int { return (cols + 7) / 8 }

// Ready reports whether a stream has more to read, after waiting so long for that. It is nil for a file.
type Ready func(within time.Duration) bool

// Pause is how long a stream must be silent before a record is passed on that more text could still have changed.
const Pause = 200 * time.Millisecond
