package report

import (
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
)

// SummaryLines ends the first line of a summary, and adds those that name files.
func SummaryLines(first string, c *record.Counts, took time.Duration) []string {
	if c.Skipped > 0 {
		first += "; passed over " + Count(c.Skipped, "file")
	}
	return append([]string{first + "; " + Duration(took)}, FileLines(*c)...)
}

// FileLines name the files that were skipped, wholly or in part.
func FileLines(c record.Counts) (lines []string) {
	if names := input.ListNames(c.Notes.Skipped); len(names) > 0 {
		line := "passed over: " + record.Clean(strings.Join(names, ", "))
		if more := c.Skipped - len(names); more > 0 {
			line += ", and " + Number(more) + " more"
		}
		lines = append(lines, line)
	}
	if names := input.ListNames(c.Notes.Commented); len(names) > 0 {
		lines = append(lines, "passed over: comments that may hold grids or answers, in "+record.Clean(strings.Join(names, ", ")))
	}
	if c.Notes.OtherNumbers != (input.Names{}) {
		lines = append(lines, "hint: if a number other than 0 and 1 is a cell, name it with --wall or --free")
	}
	return lines
}

// InputCounts returns those of a batch that its rows do not show.
func InputCounts(s enqueue.Status) record.Counts {
	return record.Counts{Narrow: s.Narrow, CacheFailed: s.CacheFailed, CacheFull: s.CacheFull, Skipped: s.Skipped, Notes: s.Notes}
}
