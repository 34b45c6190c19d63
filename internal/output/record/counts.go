package record

import (
	"fmt"

	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/solver"
)

// Counts are those of some rows, and of the input that they came from. enqueue.Counts describes its fields. Receipts store it as JSON.
type Counts struct {
	Grids         int         `json:"grids"`
	Solved        int         `json:"solved,omitzero"`
	NoRoute       int         `json:"no_route,omitzero"`
	StartBlocked  int         `json:"start_blocked,omitzero"`
	TargetBlocked int         `json:"target_blocked,omitzero"`
	Invalid       int         `json:"invalid,omitzero"`
	Cached        int         `json:"cached,omitzero"`
	Checked       int         `json:"checked,omitzero"`
	Mismatched    int         `json:"mismatched,omitzero"`
	Mismatches    []string    `json:"mismatches,omitempty"`
	Rotations     map[int]int `json:"rotations,omitempty"`

	// A row does not show the rest, so whoever has read and solved the grids sets it.

	Narrow      int         `json:"narrow,omitzero"`
	CacheFailed int         `json:"-"`
	CacheFull   int         `json:"-"`
	Files       int         `json:"-"`
	Bytes       int64       `json:"-"`
	Skipped     int         `json:"skipped,omitzero"`
	Notes       input.Notes `json:"notes,omitzero"`
}

// MaxNamed is how many faults of one kind a summary names.
const MaxNamed = 5

// AddRow counts a row. Its rotations are counted only if c has a map for them, since that is most of the work.
func (c *Counts) AddRow(r *Row) {
	c.Grids++
	if n := c.counterOf(r.Outcome); n != nil {
		*n++
	}
	if r.Cached {
		c.Cached++
	}
	if r.Expected != nil && r.Answered() {
		c.Checked++
	}
	if r.Mismatch() {
		c.Mismatched++
		if len(c.Mismatches) < MaxNamed {
			place := Place(r.Source, r.Member, r.Index, r.ID)
			c.Mismatches = append(c.Mismatches, fmt.Sprintf("%s is %d, expected %d", place, r.Moves, *r.Expected))
		}
	}
	if n, isSolved := r.Rotations(); isSolved && c.Rotations != nil {
		c.Rotations[n]++
	}
}

func (c *Counts) counterOf(outcome solver.Outcome) *int {
	switch outcome {
	case solver.Solved:
		return &c.Solved
	case solver.NoRoute:
		return &c.NoRoute
	case solver.StartBlocked:
		return &c.StartBlocked
	case solver.TargetBlocked:
		return &c.TargetBlocked
	case Invalid:
		return &c.Invalid
	}
	return nil
}

// Of returns how many rows have an outcome.
func (c *Counts) Of(outcome solver.Outcome) int {
	if n := c.counterOf(outcome); n != nil {
		return *n
	}
	return c.Grids - c.Solved - c.NoRoute - c.StartBlocked - c.TargetBlocked - c.Invalid // NotCached
}

// Add adds the counts of later rows.
func (c *Counts) Add(more Counts) {
	c.Grids += more.Grids
	for _, outcome := range BatchOutcomes {
		*c.counterOf(outcome) += more.Of(outcome)
	}
	c.Cached += more.Cached
	c.Checked += more.Checked
	c.Mismatched += more.Mismatched
	c.Mismatches = append(c.Mismatches, more.Mismatches...)
	c.Mismatches = c.Mismatches[:min(len(c.Mismatches), MaxNamed)]
	c.Narrow += more.Narrow
	c.CacheFailed += more.CacheFailed
	c.CacheFull += more.CacheFull
	c.Files += more.Files
	c.Bytes += more.Bytes
	c.Skipped += more.Skipped
	input.AddNotes(&c.Notes, more.Notes)
	if c.Rotations == nil && more.Rotations != nil {
		c.Rotations = map[int]int{}
	}
	for rotations, n := range more.Rotations {
		c.Rotations[rotations] += n
	}
}

// CountsOf returns those of the files that a reader has skipped or noted so far.
func CountsOf(r *input.Reader) Counts { return Counts{Skipped: r.Skipped(), Notes: r.Notes()} }
