package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/solver"
)

// A Summary counts the rows of a job.
type Summary struct {
	total, cached int
	outcomes      [len(outcomes)]int
	checked       int // rows with an expected answer
	mismatches    int
	named         []string // the first mismatches
	// Batch is the last status of the job's batch, if it has one.
	Batch enqueue.Status
}

var outcomes = [...]solver.Outcome{
	solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, enqueue.NotCached, enqueue.Invalid,
}

// MaxNamed is how many faults a summary names.
const MaxNamed = 5

// Add counts rows.
func (s *Summary) Add(rows []enqueue.Row) {
	s.total += len(rows)
	for i := range rows {
		r := &rows[i]
		for k := range outcomes {
			if outcomes[k] == r.Outcome {
				s.outcomes[k]++
				break
			}
		}
		if r.Cached {
			s.cached++
		}
		if r.Expected != nil && r.Answered() {
			s.checked++
		}
		if r.Mismatch() {
			s.mismatches++
			if s.mismatches <= MaxNamed {
				s.named = append(s.named, fmt.Sprintf("%s is %d, expected %d", Place(r.Source, r.Member, r.Index, r.ID), r.Moves, *r.Expected))
			}
		}
	}
}

func (s *Summary) count(kinds ...solver.Outcome) (n int) {
	for k, outcome := range outcomes {
		for _, kind := range kinds {
			if kind == outcome {
				n += s.outcomes[k]
			}
		}
	}
	return n
}

// IsEmpty reports whether there has been no row.
func (s *Summary) IsEmpty() bool { return s.total == 0 }

// Faulty reports whether some grid was invalid, not cached, or differed from its expected answer.
func (s *Summary) Faulty() bool { return s.mismatches+s.count(enqueue.Invalid, enqueue.NotCached) > 0 }

// Lines returns the summary's one line, then the mismatches, warnings and a hint, if any.
func (s *Summary) Lines(files Files, took time.Duration) []string {
	var counts []string
	for k, n := range s.outcomes {
		if n > 0 {
			counts = append(counts, fmt.Sprint(Number(n), " ", outcomes[k]))
		}
	}
	line := strings.TrimSuffix(Count(s.total, "grid")+": "+strings.Join(counts, ", "), ": ") + "; " + Number(s.cached) + " cached"
	if s.checked > 0 {
		line += fmt.Sprintf("; %s of %s as expected", Number(s.checked-s.mismatches), Number(s.checked))
	}
	if s.mismatches > 0 {
		line += ", " + Number(s.mismatches) + " mismatched"
	}
	lines := files.Lines(line, took)
	for _, mismatch := range s.named {
		lines = append(lines, "mismatch: "+mismatch)
	}
	if more := s.mismatches - len(s.named); more > 0 {
		lines = append(lines, "mismatch: and "+Number(more)+" more")
	}
	if n := s.Batch.CacheFailed; n > 0 {
		lines = append(lines, "warning: the cache failed for "+Count(n, "grid")+"; a worker's log says why")
	}
	if n := s.Batch.CacheFull; n > 0 {
		lines = append(lines, "warning: the cache has stopped growing, at half of Redis's memory limit, and did not take "+Count(n, "answer"))
	}
	if 2*s.count(solver.StartBlocked, solver.TargetBlocked) > s.total {
		lines = append(lines, "hint: most grids have a wall on the start or the target; "+
			"if 1 means free, add --invert, and to leave out a border, --crop R0:R1,C0:C1")
	}
	return lines
}

// Place names a grid for a person.
func Place(source, member string, index int, id string) string {
	place := fmt.Sprintf("%s #%d", strings.TrimSuffix(source+"/"+member, "/"), index)
	if id != "" {
		place += " (id " + id + ")"
	}
	return Clean(place)
}

// Number writes 1234567 as "1,234,567".
func Number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && n > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Size writes a number of bytes.
func Size(bytes int64) string {
	switch {
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KB", float64(bytes)/(1<<10))
	case bytes < 10<<30:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/(1<<30))
}

// Duration rounds a time to what is worth reading.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
