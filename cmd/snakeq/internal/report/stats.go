package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/judge"
	"github.com/snakeq/snakeq/internal/field"
)

// Stats is the Sink that writes one record of counts.
type Stats struct {
	to        Target
	columns   []field.Type
	counts    map[string]int
	rotations map[int]int
}

// StatsColumns are the fields of that record.
func StatsColumns(withRulings bool) (columns []field.Type) {
	names := []string{"grids"}
	for _, o := range BatchOutcomes {
		names = append(names, string(o))
	}
	names = append(names, "cached", "mismatched")
	for _, v := range judge.Verdicts {
		if withRulings {
			names = append(names, string(v))
		}
	}
	for _, name := range names {
		columns = append(columns, field.Type{Name: name, Kind: field.Int})
	}
	return append(columns, field.Type{Name: "rotations", Kind: field.Any})
}

// NewStats takes the columns of StatsColumns.
func NewStats(to Target, columns []field.Type) *Stats {
	return &Stats{to: to, columns: columns, counts: map[string]int{}, rotations: map[int]int{}}
}

// Add implements Sink.
func (s *Stats) Add(p *Page, i int) error {
	r := &p.Rows[i]
	s.counts["grids"]++
	s.counts[string(r.Outcome)]++
	if r.Cached {
		s.counts["cached"]++
	}
	if r.Mismatch() {
		s.counts["mismatched"]++
	}
	if p.Rulings != nil {
		s.counts[string(p.Rulings[i].Verdict)]++
	}
	if n, isSolved := RotationsOf(r); isSolved {
		s.rotations[n]++
	}
	return nil
}

// Flush implements Sink.
func (s *Stats) Flush() error { return nil }

// Close implements Sink.
func (s *Stats) Close() error {
	var names, pairs []string
	for _, c := range s.columns {
		names = append(names, c.Name)
	}
	w := New(s.to, names...)
	for _, name := range names[:len(names)-1] {
		w.Int(s.counts[name])
	}
	for _, n := range slices.Sorted(maps.Keys(s.rotations)) {
		pairs = append(pairs, fmt.Sprintf(`"%d":%d`, n, s.rotations[n]))
	}
	w.object("{" + strings.Join(pairs, ",") + "}")
	w.End()
	return w.Flush()
}
