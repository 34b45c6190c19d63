package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// causes gives the words that the error of each bad sample must have.
var causes = map[string]string{
	"bad-ragged.json": "row 4 has 5 cells, row 1 has 6", "bad-value.csv": `line 3: row 3, cell 5 holds "2"`,
	"bad-cut-short.json": "ends inside a grid", "bad-cut-short.pbm": "ends inside a grid", "bad-empty.json": "holds no grid",
	"bad-one-cell.json": "smaller than 2x2", "bad-elided.txt": "left out", "bad-huge-header.pbm": "over the size limit",
	"bad-short.map": "header says 4 rows, found 2", "bad-middle-line.jsonl": "line 2: the line ends inside a grid",
}

func TestSampleFiles(t *testing.T) { checkExpected(t, "../../internal/input/testdata/inputs") }

// TestPublicData reads other people's datasets, which are not part of this repository.
func TestPublicData(t *testing.T) {
	dir := os.Getenv("PUBLIC_DATA")
	if dir == "" {
		t.Skip("skipped: PUBLIC_DATA names no folder of datasets with an expected.tsv")
	}
	checkExpected(t, dir)
}

func checkExpected(t *testing.T, dir string) {
	t.Parallel()
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	testenv.Check(t, err)
	want := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		f := strings.Split(line, "\t")
		if f[5] == "invalid" {
			f[7] = "named"
		}
		want[f[0]+" "+f[1]] = append(want[f[0]+" "+f[1]], strings.Join(f[2:], " "))
	}
	for args, lines := range want {
		wanted := strings.Join(lines, "\n")
		status := min(1, strings.Count(wanted, "invalid"))
		var got []string
		for _, r := range rows(t, snakeq(t, dir, status, strings.Fields("run "+args)...)) {
			if r.Moves != nil {
				got = append(got, fmt.Sprint(r.Index, r.Rows, r.Cols, " ", r.Outcome, " ", *r.Moves, " ", r.Hash))
				continue
			}
			got = append(got, fmt.Sprint(r.Index, "   ", r.Outcome, "  named"))
			if cause := causes[r.Source]; cause == "" || !strings.Contains(r.Error, cause) {
				t.Errorf("%s: the error %q does not say %q", args, r.Error, cause)
			}
		}
		if strings.Join(got, "\n") != wanted {
			t.Errorf("%s:\n got %q\nwant %q", args, got, lines)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	const name = "=cmd|x\x1b[31m.json"
	const record = `{"id":"@SUM(1,2)\u001b]0;x\u0007\n\u009b\u202e","grid":[[0,0],[0,0]],"expected":7}`
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(record), 0o600))
	for _, format := range []string{"csv", "table", "jsonl"} {
		p := snakeq(t, dir, 1, "run", name, "--format", format)
		out, summary := p.Out.String(), p.Err.String()
		if strings.ContainsAny(out+summary, "\x1b\a\u009b\u202e") {
			t.Errorf("as %s, a control character is printed: %q", format, out+summary)
		}
		if !strings.Contains(summary, "1 mismatched") || !strings.Contains(summary, "is 1, expected 7") {
			t.Errorf("the summary lacks the mismatch: %s", summary)
		}
		switch format {
		case "csv":
			if !strings.Contains(out, "\n"+`"'=cmd|x\x1b[31m.json",,0,"'@SUM(1,2)\x1b]0;x\a\n\u009b\u202e",7,`) {
				t.Errorf("the CSV is %q", out)
			}
		case "jsonl":
			if r := rows(t, p)[0]; r.Source != name || r.ID != "@SUM(1,2)\x1b]0;x\a\n\u009b\u202e" {
				t.Errorf("JSON changed the text: %+v", r)
			}
		}
	}
}

func TestALineEndInANameForgesNoLine(t *testing.T) {
	t.Parallel()
	const name = "a\nforged\n"
	dir := t.TempDir()
	for _, ending := range []string{".json", ".jsonl"} {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name+ending), []byte(`{"grid":[[0,0],[0,0]],"bell":"\u0007"}`), 0o600))
	}
	for _, args := range [][]string{
		{"label", ".", "--output-dir", "clash"}, {"label", name + ".json", "--output-dir", "out", "--format", "csv"},
		{"run", name + ".missing"}, {"run", name + ".json", "-o", name + ".json", "--format", "csv"}, {"run", ".", "--config", name},
	} {
		if said := snakeq(t, dir, 2, args...).Err.String(); strings.Contains(said, "\nforged") || !strings.Contains(said, `\nforged`) {
			t.Errorf("%q says %q", args, said)
		}
	}
}
