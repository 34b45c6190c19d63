package record

import (
	"fmt"
	"slices"
	"strings"
)

// A Filter chooses the rows that are printed. The zero value takes all.
type Filter struct {
	Only      []string // outcomes, verdicts or mismatch, of which one must hold
	Rotations Span
	Unique    bool

	seen map[hashPrefix]struct{}
}

// A hashPrefix takes half the memory of a hash, and is still too long for two grids to share by chance.
type hashPrefix [16]byte

const mismatch = "mismatch"

// Check returns an error if Only has a word that no row could have.
func (f *Filter) Check(withVerdicts bool) error {
	var known []string
	for _, o := range BatchOutcomes {
		known = append(known, string(o))
	}
	known = append(known, mismatch)
	for _, v := range Verdicts {
		if withVerdicts {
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

// Seen returns how many hashes Unique has had to keep.
func (f *Filter) Seen() int { return len(f.seen) }

// Takes must see each record once, in order.
func (f *Filter) Takes(r *Record) bool {
	holds := func(word string) bool {
		return word == string(r.Outcome) || word == mismatch && r.Mismatch() || word == string(r.Verdict)
	}
	if len(f.Only) > 0 && !slices.ContainsFunc(f.Only, holds) {
		return false
	}
	if n, isSolved := r.Rotations(); f.Rotations.IsGiven() && (!isSolved || !f.Rotations.Has(n)) {
		return false
	}
	if !f.Unique || !r.hasHash() {
		return true
	}
	if f.seen == nil {
		f.seen = map[hashPrefix]struct{}{}
	}
	before := len(f.seen)
	f.seen[hashPrefix(r.Hash[:])] = struct{}{}
	return len(f.seen) > before
}
