package record

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

func hashOf(n int) grid.Hash { return sha256.Sum256(fmt.Append(nil, n)) }

func TestAHashSetAgreesWithAMap(t *testing.T) {
	var set HashSet
	rng, want := rand.New(rand.NewPCG(1, 1)), map[grid.Hash]bool{}
	for range 100_000 {
		h := hashOf(rng.IntN(60_000))
		if got := set.Has(&h); got != want[h] {
			t.Fatalf("Has is %v for %s", got, h)
		}
		if isNew := set.Add(&h); isNew == want[h] {
			t.Fatalf("Add is %v for %s", isNew, h)
		}
		want[h] = true
	}
	if set.Len() != len(want) {
		t.Errorf("it has %d hashes, want %d", set.Len(), len(want))
	}
}

// sampleOf offers the grids of some numbers, of which grid n has 2*(n%3) rotations. It returns the chosen numbers.
func sampleOf(s Sampler, grids []int) (chosen []int) {
	for i, n := range grids {
		s.Add(&Record{Row: &Row{Index: n, Hash: hashOf(n), Rows: 9, Cols: 9, Outcome: solver.Solved, Moves: 15 + 2*(n%3)}, Number: i + 1})
	}
	for _, r := range s.Records() {
		chosen = append(chosen, r.Index)
	}
	return chosen
}

func TestASampleDependsOnTheSeedAndTheHashesAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	grids := slices.Sorted(slices.Values(rng.Perm(600)))
	mixed := slices.Concat(grids, grids[:300], grids[:10])
	rng.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	for _, s := range []Sampler{{Size: 60, Seed: 1}, {Size: 20, Seed: 1, PerRotations: true}} {
		want, got := sampleOf(s, grids), sampleOf(s, mixed)
		if !slices.IsSortedFunc(got, func(a, b int) int { return slices.Index(mixed, a) - slices.Index(mixed, b) }) {
			t.Errorf("%v is not in input order", got)
		}
		if slices.Sort(got); len(want) != 60 || !slices.Equal(got, want) {
			t.Errorf("in another order, the sample is %v, and not %v", got, want)
		}
		if s.Seed++; slices.Equal(sampleOf(s, grids), want) {
			t.Error("another seed gives the same sample")
		}
		if easiest := len(slices.DeleteFunc(want, func(n int) bool { return n%3 > 0 })); s.PerRotations && easiest != 20 {
			t.Errorf("%d grids have no rotation", easiest)
		}
	}
}

func TestEachGridIsAsLikelyInASample(t *testing.T) {
	const seeds = 2000
	var times [10]int
	for seed := range uint64(seeds) {
		for _, n := range sampleOf(Sampler{Size: 3, Seed: seed}, []int{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
			times[n]++
		}
	}
	if slices.Min(times[:]) < 520 || slices.Max(times[:]) > 680 { // four standard deviations from 600
		t.Errorf("the grids are chosen %v times", times)
	}
}

// The estimator must equal the share of all sets of k samples that have a correct one.
func TestPassAtAgreesWithCounting(t *testing.T) {
	var score Score
	rng, want := rand.New(rand.NewPCG(1, 1)), map[int]float64{}
	const grids = 50
	for number := 1; number <= grids; number++ {
		samples, correct := 4+rng.IntN(4), uint(0)
		for i := range samples {
			r := &Record{Row: new(Row), Number: number, Verdict: OffTarget}
			if rng.IntN(3) == 0 {
				r.Verdict, correct = Correct, correct|1<<i
			}
			score.Add(r)
		}
		sets, passed := map[int]float64{}, map[int]float64{}
		for set := range uint(1) << samples {
			sets[bits.OnesCount(set)]++
			if set&correct != 0 {
				passed[bits.OnesCount(set)]++
			}
		}
		for k := range sets {
			want[k] += passed[k] / sets[k] / grids
		}
	}
	got := score.PassAt()
	if len(got) != 3 {
		t.Fatalf("pass@k is %v, want it for 1, 2 and 4", got)
	}
	for i, p := range got {
		if p.K != 1<<i || math.Abs(p.Chance-want[p.K]) > 1e-12 {
			t.Errorf("pass@%d is %v, want %v", p.K, p.Chance, want[p.K])
		}
	}
}
