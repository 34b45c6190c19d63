package ledger

import (
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// A Tally counts rows. The zero value has none.
type Tally struct {
	Done, Cached, Invalid  int
	CacheFailed, CacheFull int
	Mismatched             int
	Narrow                 int // grids without a free 2x2 block
	Skipped                int // files
	Outcomes               [len(task.Outcomes)]int
	// Files and Bytes are the inputs that the rows are of, in a written batch.
	Files     int
	Bytes     int64
	rotations map[int]int
	straight  int // solved without a rotation, as most are; this spares them the map
}

// Add counts a row.
func (t *Tally) Add(l *task.Label, a *task.Answer) {
	t.Done++
	if l.Error != "" {
		t.Invalid++
		return
	}
	if l.Expected != nil && *l.Expected != a.Moves {
		t.Mismatched++
	}
	t.Outcomes[task.OutcomeCode(a.Outcome)]++
	if a.Cached {
		t.Cached++
	}
	if a.Outcome == solver.Solved {
		t.addSolved(a.Rotations(), 1)
	}
}

func (t *Tally) addSolved(rotations, grids int) {
	if rotations == 0 {
		t.straight += grids
		return
	}
	if t.rotations == nil {
		t.rotations = map[int]int{}
	}
	least, _ := RotationBucket(rotations)
	t.rotations[least] += grids
}

// AddCounts counts rows that have gone into files.
func (t *Tally) AddCounts(c record.Counts) {
	t.Done += c.Grids
	t.Cached += c.Cached
	t.Invalid += c.Invalid
	t.Mismatched += c.Mismatched
	for code, outcome := range task.Outcomes {
		t.Outcomes[code] += c.Of(outcome)
	}
	for rotations, grids := range c.Rotations {
		t.addSolved(rotations, grids)
	}
}

func tallyOf(rows []byte) (t Tally, _ error) {
	err := task.EachRow(rows, func(r *task.Row) error {
		t.Add(&r.Label, &r.Answer)
		return nil
	})
	return t, err
}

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

func (t *Tally) counters() counters {
	c := counters{
		"done": t.Done, "cached": t.Cached, "invalid": t.Invalid, "skipped": t.Skipped, "narrow": t.Narrow,
		"cache_failed": t.CacheFailed, "cache_full": t.CacheFull, "rotations:0": t.straight,
		// Workers of 840f6ce do not count mismatches, so "compared" says how many rows that count covers.
		"mismatched": t.Mismatched, "compared": t.Done,
	}
	for code, n := range t.Outcomes {
		c["outcome:"+string(task.Outcomes[code])] = n
	}
	for least, n := range t.rotations {
		c["rotations:"+strconv.Itoa(least)] = n
	}
	return c
}

// ofFiles returns the counters of a written batch, whose total grows with each file that is done.
func (t *Tally) ofFiles() counters {
	c := t.counters()
	c["total"], c["files_done"], c["bytes_done"] = t.Done, t.Files, int(t.Bytes)
	return c
}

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

// A Recount adds up the pages of a shard that a worker has read, to compare them with those stored.
type Recount struct{ sum counters }

// Add counts a page.
func (r *Recount) Add(t *Tally) {
	if r.sum == nil {
		r.sum = counters{}
	}
	r.sum.add(t.counters())
}

// Matches compares the counters that depend only on the input.
func (r *Recount) Matches(stored ShardProgress) bool {
	ofInput := func(c counters) string {
		c = maps.Clone(c)
		maps.DeleteFunc(c, func(field string, _ int) bool {
			kind, _, _ := strings.Cut(field, ":")
			return !slices.Contains([]string{"done", "invalid", "mismatched", "outcome", "rotations"}, kind)
		})
		return c.String()
	}
	return ofInput(r.sum) == ofInput(stored.counters)
}
