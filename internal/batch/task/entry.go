package task

import (
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

// EntryPrefix begins the key of every cache entry. The grid's hash follows it.
const EntryPrefix = "snakeq:v1:grid:"

// AppendEntry appends the answer as a cache entry: "<outcome> <moves> <rows> <cols> [<path>]".
func (a *Answer) AppendEntry(b []byte) []byte {
	b = append(b, a.Outcome...)
	for _, n := range [...]int{a.Moves, a.Rows, a.Cols} {
		b = strconv.AppendInt(append(b, ' '), int64(n), 10)
	}
	if a.Path != "" {
		b = append(append(b, ' '), a.Path...)
	}
	return b
}

// UseEntry takes the answer from a cache entry, unless that is malformed, is
// for a grid of another size, or lacks a path that is wanted.
func (a *Answer) UseEntry(entry string, wantPath bool) {
	word, entry, _ := strings.Cut(entry, " ")
	outcome := OutcomeCode(solver.Outcome(word))
	var n [3]int
	for i := range n {
		var err error
		word, entry, _ = strings.Cut(entry, " ")
		n[i], err = strconv.Atoi(word)
		if err != nil || outcome < 0 {
			return
		}
	}
	hit := Answer{Hash: a.Hash, Rows: n[1], Cols: n[2], Result: solver.Result{Outcome: Outcomes[outcome], Moves: n[0]}, Cached: true}
	ok := grid.CheckSize(hit.Rows, hit.Cols) == nil && (a.Rows == 0 || a.Rows == hit.Rows && a.Cols == hit.Cols)
	switch {
	case hit.Outcome != solver.Solved:
		ok = ok && hit.Moves == -1
	case wantPath:
		hit.Path = entry
		ok = ok && len(entry) == hit.Moves && strings.Trim(entry, "RDVH") == ""
		fallthrough
	default:
		ok = ok && hit.Rotations() >= 0 && hit.Rotations()%2 == 0
	}
	if ok {
		*a = hit
	}
}
