package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
)

// FolderLines are the summary of a job with an output folder. batch is the last status of its batch, if it has one.
func FolderLines(dir string, s enqueue.LabelSummary, batch enqueue.Status, took time.Duration) []string {
	rows := Summary{Counts: record.Counts(s.Counts), Written: s.Kept.Grids}
	rows.CacheFailed, rows.CacheFull = batch.CacheFailed, batch.CacheFull
	lines := rows.Lines(took)
	files := fmt.Sprintf("%s in %s: %s written, %s done before", Count(s.Files, "file"), dir, Number(s.Files-s.DoneBefore), Number(s.DoneBefore))
	lines = slices.Concat(slices.Insert(lines, 1, files), UnseenFields(s.UnseenFields))
	for _, name := range s.EmptyFolders {
		lines = append(lines, "warning: "+name+" holds no input")
	}
	if len(s.Arrived) > 0 {
		lines = append(lines, fmt.Sprintf("warning: %s came while the job ran, such as %s; run it again to label them", Count(len(s.Arrived), "input"), s.Arrived[0]))
	}
	for _, name := range s.Orphans {
		lines = append(lines, "input gone: "+name)
	}
	if len(s.Orphans) > 0 {
		lines = append(lines, "no input gives these outputs, and snakeq deletes none; if the dataset was cut anew, they double its records",
			"delete them, or accept them with --keep-orphans")
	}
	for _, clash := range s.ColumnClashes {
		lines = append(lines, "outputs differ: "+clash)
	}
	if len(s.ColumnClashes) > 0 {
		lines = append(lines, "a reader of the whole folder would cast or drop such a column",
			"leave it out with --fields, label each kind of input into its own folder, or write one file with -o")
	}
	if s.Slowest != "" {
		lines = append(lines, fmt.Sprintf("hint: %s took %s, and held up the rest; a file is never cut between workers, so smaller ones end sooner",
			s.Slowest, Duration(s.SlowestTime)))
	}
	return lines
}

// UnseenFields warns of the chosen fields that no record has had.
func UnseenFields(names []string) (lines []string) {
	for _, name := range names {
		lines = append(lines, fmt.Sprintf("warning: --fields names %q, which no record has", name))
	}
	return lines
}
