package ledger

import (
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// NewCounts returns counts that also count rotations, as those of a batch must.
func NewCounts() *record.Counts { return &record.Counts{Rotations: map[int]int{}} }

// RotationBucket returns the range that n is counted in. Rotations come in pairs:
// below 16 each even number has a bucket, and then each power of two.
func RotationBucket(n int) (least, most int) {
	if n < 16 {
		return n, n
	}
	least = 1 << (bits.Len(uint(n)) - 1)
	return least, 2*least - 2
}

// counters are amounts by the name of their field in a batch's record.
type counters map[string]int

func countersOf(t *record.Counts) counters {
	c := counters{
		"done": t.Grids, "cached": t.Cached, "invalid": t.Invalid, "skipped": t.Skipped, "narrow": t.Narrow,
		"cache_failed": t.CacheFailed, "cache_full": t.CacheFull,
		"mismatched": t.Mismatched, "files_done": t.Files,
	}
	for _, outcome := range task.Outcomes {
		c["outcome:"+string(outcome)] = t.Of(outcome)
	}
	for rotations, n := range t.Rotations {
		least, _ := RotationBucket(rotations)
		c["rotations:"+strconv.Itoa(least)] += n
	}
	return c
}

// Tally returns counts as the ledger stores them.
func Tally(t *record.Counts) string { return countersOf(t).String() }

func (c counters) add(other counters) {
	for field, n := range other {
		c[field] += n
	}
}

// String writes the counters that are not zero as the scripts take them: "cached=1 done=3".
func (c counters) String() string {
	var pairs []string
	for _, field := range slices.Sorted(maps.Keys(c)) {
		if c[field] != 0 {
			pairs = append(pairs, field+"="+strconv.Itoa(c[field]))
		}
	}
	return strings.Join(pairs, " ")
}

func parseCounters(text string) counters {
	c := counters{}
	for pair := range strings.FieldsSeq(text) {
		field, n, _ := strings.Cut(pair, "=")
		c[field] = number(n)
	}
	return c
}

// A Recount adds up the pages of a task that a worker has read, to compare them with those stored.
type Recount struct{ sum counters }

// Add counts a page.
func (r *Recount) Add(t *record.Counts) {
	if r.sum == nil {
		r.sum = counters{}
	}
	r.sum.add(countersOf(t))
}

// Matches compares the counters that depend only on the input.
func (r *Recount) Matches(stored Progress) bool {
	ofInput := func(c counters) string {
		c = maps.Clone(c)
		maps.DeleteFunc(c, func(field string, _ int) bool {
			sort, _, _ := strings.Cut(field, ":")
			return !slices.Contains([]string{"done", "invalid", "mismatched", "outcome", "rotations"}, sort)
		})
		return c.String()
	}
	return ofInput(r.sum) == ofInput(stored.counters)
}
