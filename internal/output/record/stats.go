package record

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/base/field"
)

// Stats is the Sink that writes one record of counts.
type Stats struct {
	Counts  Counts
	to      Target
	columns Columns[Stats]
	score   *Score // nil unless the rows have verdicts
	latest  int    // the Number of the latest row
}

// NewStats returns one that has counted nothing.
func NewStats(to Target, withVerdicts bool) *Stats {
	s := &Stats{to: to, Counts: Counts{Rotations: map[int]int{}}}
	s.addCount("grids", func() int { return s.Counts.Grids })
	for _, o := range BatchOutcomes {
		s.addCount(string(o), func() int { return s.Counts.Of(o) })
	}
	s.addCount("cached", func() int { return s.Counts.Cached })
	s.addCount("mismatched", func() int { return s.Counts.Mismatched })
	if withVerdicts {
		s.score = new(Score)
		for _, v := range Verdicts {
			s.addCount(string(v), func() int { return s.score.Verdicts[v] })
		}
	}
	s.addObject("rotations", func() []field.Field { return membersOf(s.Counts.Rotations) })
	if withVerdicts {
		s.addCount("claims", func() int { return s.score.Claims })
		s.addObject("by_rotations", func() []field.Field { return membersOf(s.score.ByRotations) })
		s.addObject("pass_at", s.passAt)
	}
	return s
}

func (s *Stats) addCount(name string, count func() int) {
	s.columns = append(s.columns, Column[Stats]{name, field.Int, func(_ *Stats, v *field.Value) { v.SetInt(count()) }})
}

func (s *Stats) addObject(name string, members func() []field.Field) {
	setObject := func(_ *Stats, v *field.Value) { v.SetField(new(field.Object("", members()))) }
	s.columns = append(s.columns, Column[Stats]{name, field.Any, setObject})
}

// membersOf returns those of an object, in the order of their numbers.
func membersOf[T int | float64 | Tally](byNumber map[int]T) (members []field.Field) {
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		value, _ := json.Marshal(byNumber[n]) // they are finite numbers
		members = append(members, field.Field{Name: strconv.Itoa(n), JSON: value})
	}
	return members
}

func (s *Stats) passAt() []field.Field {
	chances := map[int]float64{}
	for _, p := range s.score.PassAt() {
		chances[p.K] = math.Round(p.Chance*1e12) / 1e12 // without the noise of rounding
	}
	return membersOf(chances)
}

// Add implements Sink.
func (s *Stats) Add(r *Record) error {
	if s.score == nil || r.Number != s.latest { // a grid counts once, however many claims it has
		s.Counts.AddRow(r.Row)
	}
	if s.score != nil {
		s.score.Add(r)
	}
	s.latest = r.Number
	return nil
}

// Flush implements Sink.
func (s *Stats) Flush() error { return nil }

// Close implements Sink.
func (s *Stats) Close() error { return s.columns.Write(s.to, *s) }
