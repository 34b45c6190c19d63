package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/judge"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/span"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

// A Filter chooses the rows that are printed. The zero value takes all.
type Filter struct {
	Only      []string // outcomes, verdicts or mismatch, of which one must hold
	Rotations span.Span
	Unique    bool

	seen map[grid.Hash]struct{}
}

// BatchOutcomes are those that a row of a batch can have.
var BatchOutcomes = []solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, enqueue.Invalid}

const mismatch = "mismatch"

// Check returns an error if Only has a word that no row could have.
func (f *Filter) Check(withRulings bool) error {
	var known []string
	for _, o := range BatchOutcomes {
		known = append(known, string(o))
	}
	known = append(known, mismatch)
	for _, v := range judge.Verdicts {
		if withRulings {
			known = append(known, string(v))
		}
	}
	for _, word := range f.Only {
		if !slices.Contains(known, word) {
			return fmt.Errorf("%q is not one of %s", word, strings.Join(known, ", "))
		}
	}
	return nil
}

// TakesAll reports whether no row is left out.
func (f *Filter) TakesAll() bool { return len(f.Only) == 0 && !f.Rotations.IsGiven() && !f.Unique }

// Takes must see each row once, in order.
func (f *Filter) Takes(p *Page, i int) bool {
	if p.Rulings == nil {
		return f.TakesRow(&p.Rows[i])
	}
	return f.takes(&p.Rows[i], p.Rulings[i].Verdict)
}

// TakesRow is Takes for a row without a ruling.
func (f *Filter) TakesRow(r *enqueue.Row) bool { return f.takes(r, "") }

func (f *Filter) takes(r *enqueue.Row, verdict judge.Verdict) bool {
	holds := func(word string) bool {
		return word == string(r.Outcome) || word == mismatch && r.Mismatch() || word == string(verdict)
	}
	if len(f.Only) > 0 && !slices.ContainsFunc(f.Only, holds) {
		return false
	}
	if n, isSolved := RotationsOf(r); f.Rotations.IsGiven() && (!isSolved || !f.Rotations.Has(n)) {
		return false
	}
	if !f.Unique || !hasHash(r) {
		return true
	}
	if f.seen == nil {
		f.seen = map[grid.Hash]struct{}{}
	}
	before := len(f.seen)
	f.seen[r.Hash] = struct{}{}
	return len(f.seen) > before
}
