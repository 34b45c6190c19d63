package report

import (
	"strings"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/output/record"
)

// Files is what a summary says of a job's files.
type Files struct {
	Skipped int
	gridfile.Notes
}

// Add counts the files of a reader.
func (f *Files) Add(r *gridfile.Reader) {
	f.Skipped += r.Skipped()
	f.Notes.Add(r.Notes())
}

// Lines ends a summary's first line, and adds those that name files.
func (f Files) Lines(first string, took time.Duration) []string {
	if f.Skipped > 0 {
		first += "; passed over " + Count(f.Skipped, "file")
	}
	return append([]string{first + "; " + Duration(took)}, f.Remarks()...)
}

// Remarks name the files that were skipped, wholly or in part.
func (f Files) Remarks() (lines []string) {
	if names := f.Notes.Skipped.List(); len(names) > 0 {
		line := "passed over: " + record.Clean(strings.Join(names, ", "))
		if more := f.Skipped - len(names); more > 0 {
			line += ", and " + Number(more) + " more"
		}
		lines = append(lines, line)
	}
	if names := f.Commented.List(); len(names) > 0 {
		lines = append(lines, "passed over: comments that may hold grids or answers, in "+record.Clean(strings.Join(names, ", ")))
	}
	if f.OtherNumbers != (gridfile.Names{}) {
		lines = append(lines, "hint: if a number other than 0 and 1 is a cell, name it with --wall or --free")
	}
	return lines
}
