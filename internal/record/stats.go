package record

import (
	"maps"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/field"
)

// Stats is the Sink that writes one record of counts.
type Stats struct {
	to        Target
	columns   Columns[Stats]
	counts    map[string]int
	rotations map[int]int
}

// NewStats returns one that has counted nothing.
func NewStats(to Target, withVerdicts bool) *Stats {
	s := &Stats{to: to, counts: map[string]int{}, rotations: map[int]int{}}
	count := func(name string) {
		s.columns = append(s.columns, Column[Stats]{name, field.Int, func(s *Stats, v *Value) { v.SetInt(s.counts[name]) }})
	}
	count("grids")
	for _, o := range BatchOutcomes {
		count(string(o))
	}
	count("cached")
	count("mismatched")
	for _, v := range Verdicts {
		if withVerdicts {
			count(string(v))
		}
	}
	s.columns = append(s.columns, Column[Stats]{"rotations", field.Any, (*Stats).byRotations})
	return s
}

// Add implements Sink.
func (s *Stats) Add(r *Record) error {
	s.counts["grids"]++
	s.counts[string(r.Outcome)]++
	if r.Cached {
		s.counts["cached"]++
	}
	if r.Mismatch() {
		s.counts["mismatched"]++
	}
	if r.Verdict != "" {
		s.counts[string(r.Verdict)]++
	}
	if n, isSolved := r.Rotations(); isSolved {
		s.rotations[n]++
	}
	return nil
}

func (s *Stats) byRotations(v *Value) {
	var members []field.Field
	for _, n := range slices.Sorted(maps.Keys(s.rotations)) {
		members = append(members, field.Integer(strconv.Itoa(n), s.rotations[n]))
	}
	v.SetField(new(field.Object("", members)))
}

// Flush implements Sink.
func (s *Stats) Flush() error { return nil }

// Close implements Sink.
func (s *Stats) Close() error { return s.columns.Write(s.to, *s) }
