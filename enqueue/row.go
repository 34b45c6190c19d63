package enqueue

import (
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// The outcomes of a row that has no answer.
const (
	Invalid   = record.Invalid   // "invalid": the input could not be read
	NotCached = record.NotCached // "not_cached": from [Client.Lookup] and [Client.LookupHash]
)

// A Row is the result for one record of the input.
type Row struct {
	// These are as in a [gridfile.Record].
	Source, Member string
	Index          int
	ID             string
	Expected       *int

	Hash       grid.Hash // zero if the row is Invalid
	Rows, Cols int
	Outcome    solver.Outcome
	Moves      int // -1 if there is no route; 0 unless the row is Answered
	Cached     bool
	Path       string // if asked for, and the grid is solved
	Error      string // where and what is wrong, if the row is Invalid
}

// Answered reports whether Moves is an answer.
func (r *Row) Answered() bool { return (*record.Row)(r).Answered() }

// Mismatch reports whether the answer differs from the expected one.
func (r *Row) Mismatch() bool { return (*record.Row)(r).Mismatch() }

// MarshalJSON gives the JSON that the commands print.
func (r Row) MarshalJSON() ([]byte, error) { return record.Row(r).MarshalJSON() }

// UnmarshalJSON reads the JSON that the commands print.
func (r *Row) UnmarshalJSON(data []byte) error { return (*record.Row)(r).UnmarshalJSON(data) }

// Counts are those of some rows, and of the input that they came from.
type Counts struct {
	Grids, Solved, NoRoute, StartBlocked, TargetBlocked, Invalid, Cached int
	// Checked counts the answers that have an expected one, and Mismatched those that differ from it. Mismatches describes the first few.
	Checked, Mismatched int
	Mismatches          []string
	// Rotations counts the solved grids for each number of rotations.
	Rotations map[int]int
	// These are as in a [Status].
	Narrow, CacheFailed, CacheFull int
	// Files and Bytes are those of the input, and Skipped counts the files that were not read.
	Files   int
	Bytes   int64
	Skipped int
	Notes   Notes
}

// Notes name the first few files of each kind that a summary should mention, in order. Unused places are empty.
type Notes = struct {
	// Skipped lie in a folder or an archive, and were not read.
	Skipped [5]string
	// OtherNumbers have a grid that is invalid because a cell is another number than 0 and 1.
	OtherNumbers [5]string
	// Commented have a comment that may hold a grid or an answer. It was skipped.
	Commented [5]string
}
