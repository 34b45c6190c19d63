package record

import (
	"cmp"
	"maps"
	"slices"
)

// A Score counts the verdicts of check. A grid without a claim counts as one claim, which is unanswered. The zero value is empty.
type Score struct {
	Tally
	// NotJudged counts the grids that are invalid.
	NotJudged int
	// HasSamples means that some grid has several claims.
	HasSamples  bool
	Verdicts    map[Verdict]int
	ByRotations map[int]Tally // of the solved grids

	// grids counts those that have had each tally, but for the latest, whose claims may go on.
	grids        map[Tally]int
	latest       Tally
	latestNumber int
}

// A Tally is how many of some claims are correct.
type Tally struct {
	Claims  int `json:"claims"`
	Correct int `json:"correct"`
}

func (t Tally) with(v Verdict) Tally {
	t.Claims++
	if v == Correct {
		t.Correct++
	}
	return t
}

// Add counts a row. Those of one grid must follow each other.
func (s *Score) Add(r *Record) {
	if r.Verdict == "" {
		s.NotJudged++
		return
	}
	if s.Verdicts == nil {
		s.Verdicts, s.ByRotations, s.grids = map[Verdict]int{}, map[int]Tally{}, map[Tally]int{}
	}
	if r.Number != s.latestNumber && s.latest.Claims > 0 {
		s.grids[s.latest]++
		s.latest = Tally{}
	}
	s.Tally, s.latest, s.latestNumber = s.with(r.Verdict), s.latest.with(r.Verdict), r.Number
	s.HasSamples = s.HasSamples || s.latest.Claims > 1
	s.Verdicts[r.Verdict]++
	if n, isSolved := r.Rotations(); isSolved {
		s.ByRotations[n] = s.ByRotations[n].with(r.Verdict)
	}
}

// Rows returns how many have been counted.
func (s *Score) Rows() int { return s.Claims + s.NotJudged }

// A PassAt is the chance that one of K samples for a grid is correct, as the mean over all grids.
type PassAt struct {
	K      int
	Chance float64
}

// PassAt returns one for each power of two that every grid has samples for.
func (s *Score) PassAt() (all []PassAt) {
	if s.Claims == 0 {
		return nil
	}
	grids := maps.Clone(s.grids)
	grids[s.latest]++
	// They are in order, so that a sum is rounded in the same way each time.
	tallies := slices.SortedFunc(maps.Keys(grids), func(a, b Tally) int { return cmp.Or(a.Claims-b.Claims, a.Correct-b.Correct) })
	for k := 1; k <= tallies[0].Claims; k *= 2 {
		sum, count := 0.0, 0
		for _, t := range tallies {
			sum += float64(grids[t]) * t.passAt(k)
			count += grids[t]
		}
		all = append(all, PassAt{k, sum / float64(count)})
	}
	return all
}

// passAt is the unbiased estimator: one less the chance that k claims, drawn without putting back, are all wrong.
func (t Tally) passAt(k int) float64 {
	allWrong := 1.0
	for i := 0; i < k && allWrong > 0; i++ {
		allWrong *= float64(t.Claims-t.Correct-i) / float64(t.Claims-i)
	}
	return 1 - allWrong
}
