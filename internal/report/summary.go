// Package report has what the commands and the pages say of jobs, batches and workers.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// A Summary counts the rows of a job.
type Summary struct {
	record.Counts
	// Written counts the rows that the filters have taken.
	Written int
	// Score is nil unless the rows have verdicts.
	Score *record.Score
}

var outcomes = []solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, enqueue.NotCached, enqueue.Invalid}

// Faulty reports whether some grid was invalid, not cached, or differed from its expected answer, or some claim is not correct.
func (s *Summary) Faulty() bool {
	return s.Mismatched+s.Invalid+s.Of(enqueue.NotCached) > 0 || s.Score != nil && s.Score.Correct < s.Score.Claims
}

// rows returns how many the filters have seen.
func (s *Summary) rows() int {
	if s.Score != nil {
		return s.Score.Rows()
	}
	return s.Grids
}

// Lines returns the summary's one line, then the mismatches, warnings and a hint, if any.
func (s *Summary) Lines(took time.Duration) []string {
	var counts []string
	for _, outcome := range outcomes {
		if n := s.Of(outcome); n > 0 {
			counts = append(counts, fmt.Sprint(Number(n), " ", outcome))
		}
	}
	line := strings.TrimSuffix(Count(s.Grids, "grid")+": "+strings.Join(counts, ", "), ": ") + "; " + Number(s.Cached) + " cached"
	if s.Checked > 0 {
		line += fmt.Sprintf("; %s of %s as expected", Number(s.Checked-s.Mismatched), Number(s.Checked))
	}
	if s.Mismatched > 0 {
		line += ", " + Number(s.Mismatched) + " mismatched"
	}
	if s.Written < s.rows() {
		line += "; the filters kept " + Number(s.Written)
	}
	lines := SummaryLines(line, &s.Counts, took)
	if s.Score != nil {
		lines = append(lines, scoreLines(s.Score)...)
	}
	lines = append(lines, s.MismatchLines()...)
	if n := s.CacheFailed; n > 0 {
		lines = append(lines, "warning: the cache failed for "+Count(n, "grid")+"; a worker's log says why")
	}
	if n := s.CacheFull; n > 0 {
		lines = append(lines, "warning: the cache has stopped growing, at half of Redis's memory limit, and did not take "+Count(n, "answer"))
	}
	if 2*(s.StartBlocked+s.TargetBlocked) > s.Grids {
		lines = append(lines, "hint: most grids have a wall on the start or the target; "+
			"if 1 means free, add --invert, and to leave out a border, --crop R0:R1,C0:C1")
	}
	if 20*s.Solved <= s.Grids && 2*s.Narrow > s.Grids {
		lines = append(lines, fmt.Sprintf("hint: %s of %s have no free 2x2 block, which a snake needs to go down or to rotate; "+
			"so a maze with corridors one cell wide has no route", Number(s.Narrow), Count(s.Grids, "grid")))
	}
	return lines
}

// MismatchLines name the first answers that differ from their expected ones.
func (s *Summary) MismatchLines() (lines []string) {
	for _, mismatch := range s.Mismatches {
		lines = append(lines, "mismatch: "+mismatch)
	}
	if more := s.Mismatched - len(s.Mismatches); more > 0 {
		lines = append(lines, "mismatch: and "+Number(more)+" more")
	}
	return lines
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
	case bytes < 1<<30:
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
