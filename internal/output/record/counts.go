package record

import (
	"fmt"

	"github.com/snakeq/snakeq/solver"
)

// Counts are those of some rows. Receipts store them as JSON. It is public, as enqueue.Counts.
type Counts struct {
	Grids         int `json:"grids"`
	Solved        int `json:"solved,omitzero"`
	NoRoute       int `json:"no_route,omitzero"`
	StartBlocked  int `json:"start_blocked,omitzero"`
	TargetBlocked int `json:"target_blocked,omitzero"`
	Invalid       int `json:"invalid,omitzero"`
	Cached        int `json:"cached,omitzero"`
	// Checked counts the answers that have an expected one, and Mismatched those that differ from it. Mismatches describes the first few.
	Checked    int      `json:"checked,omitzero"`
	Mismatched int      `json:"mismatched,omitzero"`
	Mismatches []string `json:"mismatches,omitempty"`
	// Rotations counts the solved grids for each number of rotations.
	Rotations map[int]int `json:"rotations,omitempty"`
}

// MaxNamed is how many faults of one kind a summary names.
const MaxNamed = 5

// Count adds a row. Its rotations are counted only if c has a map for them, which takes most of the time.
func Count(c *Counts, r *Record) {
	c.Grids++
	if n := outcomeCounter(c, r.Outcome); n != nil {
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
			c.Mismatches = append(c.Mismatches, fmt.Sprintf("%s is %d, expected %d", Place(r.Source, r.Member, r.Index, r.ID), r.Moves, *r.Expected))
		}
	}
	if n, isSolved := r.Rotations(); isSolved && c.Rotations != nil {
		c.Rotations[n]++
	}
}

func outcomeCounter(c *Counts, outcome solver.Outcome) *int {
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
	if n := outcomeCounter(c, outcome); n != nil {
		return *n
	}
	return c.Grids - c.Solved - c.NoRoute - c.StartBlocked - c.TargetBlocked - c.Invalid // NotCached
}

// Add adds the counts of later rows.
func (c *Counts) Add(more Counts) {
	c.Grids += more.Grids
	for _, outcome := range BatchOutcomes {
		*outcomeCounter(c, outcome) += more.Of(outcome)
	}
	c.Cached += more.Cached
	c.Checked += more.Checked
	c.Mismatched += more.Mismatched
	c.Mismatches = append(c.Mismatches, more.Mismatches[:min(len(more.Mismatches), max(MaxNamed-len(c.Mismatches), 0))]...)
	if c.Rotations == nil {
		c.Rotations = map[int]int{}
	}
	for rotations, n := range more.Rotations {
		c.Rotations[rotations] += n
	}
}
