package enqueue

import "github.com/snakeq/snakeq/internal/output/record"

// The outcomes of a row that has no answer.
const (
	Invalid   = record.Invalid   // "invalid": the input could not be read
	NotCached = record.NotCached // "not_cached": from [Client.Lookup] and [Client.LookupHash]
)

// A Row is the result for one record of the input. It marshals to the JSON that the commands print, and has these fields:
//
//	Source, Member string
//	Index          int
//	ID             string
//	Expected       *int
//	Hash           grid.Hash // zero if the row is Invalid
//	Rows, Cols     int
//	Outcome        solver.Outcome
//	Moves          int // -1 if there is no route; 0 unless the row is Answered
//	Cached         bool
//	Path           string // if asked for, and the grid is solved
//	Error          string // where and what is wrong, if the row is Invalid
//
// Its method Answered reports whether Moves is an answer, and Mismatch whether that differs from the expected one.
type Row = record.Row
