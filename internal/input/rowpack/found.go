// Package rowpack is what the readers of all formats share: it reads cells, packs
// them into rows, and collects the rows of a grid.
package rowpack

import (
	"errors"
	"slices"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A Found is one grid, or one place where a grid could not be read.
type Found struct {
	ID       string
	Expected *int
	Grid     grid.Grid
	Marks    Marks
	Fields   []field.Field // of its record, if the rules ask for them
	Err      error
	// HasOtherNumber means that the error is about a cell that is a number, but neither 0 nor 1.
	HasOtherNumber bool
	// IsLikeGrid means that the error is about what was surely meant as a grid, or about its record.
	IsLikeGrid bool
	// IsOtherObject means that the error is about an object that is all of its file, and has nothing like a grid.
	IsOtherObject bool
}

// LabelFields returns the id and the answer of a grid that has no record, as fields.
func (f *Found) LabelFields() (fields []field.Field) {
	if f.ID != "" {
		fields = append(fields, field.Text("id", f.ID))
	}
	if f.Expected != nil {
		fields = append(fields, field.Integer("expected", *f.Expected))
	}
	return fields
}

// FieldsWith returns its fields and one more, which has the text of a grid that came without a key.
func (f *Found) FieldsWith(text field.Field) []field.Field {
	text.Name, text.KeepsGrid = "grid", true
	if len(f.Fields) == 0 {
		return append(f.LabelFields(), text)
	}
	return append(slices.Clip(f.Fields), text)
}

// A Sink takes what is found, and returns an error once its caller has had enough.
// A format's reader sends it every grid, good or bad. The reader returns an
// error only when it cannot go on, and that becomes the file's last record.
type Sink func(Found) error

// Limit returns the error that ends the reading of a file that is past one of the limits.
func Limit(cause string) error { return PastLimit(0, cause) }

// PastLimit is Limit with a line.
func PastLimit(line int, cause string) error {
	return fault.Content{Line: line, Cause: cause, GivenUp: "the file"}
}

// IsLimit reports whether an error is one of Limit's.
func IsLimit(err error) bool {
	content, _ := errors.AsType[fault.Content](err)
	return content.GivenUp != ""
}

// Contained returns an error that no longer says that the file is given up, for a limit that costs only a part of it.
func Contained(err error) error {
	if content, _ := errors.AsType[fault.Content](err); content.GivenUp != "" {
		content.GivenUp = ""
		return content
	}
	return err
}

// AtLine returns the error for a cause, or nil if there is none.
func AtLine(line int, cause string) error {
	if cause == "" {
		return nil
	}
	return fault.Content{Line: line, Cause: cause}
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
