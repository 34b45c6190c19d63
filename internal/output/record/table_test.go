package record

import (
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/snakeq/snakeq/solver"
)

func TestATableFitsItsWidthAndLosesNothing(t *testing.T) {
	rows := []Row{
		{Source: "a/long/way/down/迷宫迷宫迷宫.jsonl", ID: strings.Repeat("ü", 50), Rows: 3, Cols: 3, Outcome: solver.Solved, Moves: 3, Path: strings.Repeat("RD", 90)},
		{Source: "b.zip", Member: "inner.csv", Index: 12345, Outcome: Invalid, Error: strings.Repeat("what is wrong, ", 12)},
	}
	for width := 20; width < 300; width += 7 {
		var out strings.Builder
		w := NewResults(Target{Out: &out, Format: Table, Width: width}, RowColumns)
		if writeRows(w, rows[:1]) != nil || writeRows(w, rows[1:]) != nil {
			t.Fatal("cannot write")
		}
		for line := range strings.Lines(out.String()) {
			if uniseg.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
		for _, text := range []string{rows[0].Source, rows[0].ID, rows[0].Path, "solved", rows[1].Member, "12345", rows[1].Error} {
			if !strings.Contains(squeezed(out.String()), squeezed(text)) {
				t.Fatalf("%q is missing at the width %d:\n%s", text, width, &out)
			}
		}
	}
}
