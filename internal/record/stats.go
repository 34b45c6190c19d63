package record

import (
	"maps"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/field"
)

// Stats is the Sink that writes one record of counts.
type Stats struct {
	Counts   Counts
	to       Target
	columns  Columns[Stats]
	verdicts map[Verdict]int
}

// NewStats returns one that has counted nothing.
func NewStats(to Target, withVerdicts bool) *Stats {
	s := &Stats{to: to, Counts: Counts{Rotations: map[int]int{}}, verdicts: map[Verdict]int{}}
	column := func(name string, count func(*Stats) int) {
		s.columns = append(s.columns, Column[Stats]{name, field.Int, func(s *Stats, v *Value) { v.SetInt(count(s)) }})
	}
	column("grids", func(s *Stats) int { return s.Counts.Grids })
	for _, o := range BatchOutcomes {
		column(string(o), func(s *Stats) int { return s.Counts.Of(o) })
	}
	column("cached", func(s *Stats) int { return s.Counts.Cached })
	column("mismatched", func(s *Stats) int { return s.Counts.Mismatched })
	for _, v := range Verdicts {
		if withVerdicts {
			column(string(v), func(s *Stats) int { return s.verdicts[v] })
		}
	}
	s.columns = append(s.columns, Column[Stats]{"rotations", field.Any, (*Stats).byRotations})
	return s
}

// Add implements Sink.
func (s *Stats) Add(r *Record) error {
	Count(&s.Counts, r)
	if r.Verdict != "" {
		s.verdicts[r.Verdict]++
	}
	return nil
}

func (s *Stats) byRotations(v *Value) {
	var members []field.Field
	for _, n := range slices.Sorted(maps.Keys(s.Counts.Rotations)) {
		members = append(members, field.Integer(strconv.Itoa(n), s.Counts.Rotations[n]))
	}
	v.SetField(new(field.Object("", members)))
}

// Flush implements Sink.
func (s *Stats) Flush() error { return nil }

// Close implements Sink.
func (s *Stats) Close() error { return s.columns.Write(s.to, *s) }
