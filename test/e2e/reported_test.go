//go:build unix && full

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// refusals has the cause for each reported file that is not read. All others must be.
var refusals = map[string]string{
	"blocks-in-last-row.txt": `line 6: row 6, cell 1 holds "█"`, "mask.png": "--wall 1 --free 0", "channels-last.npy": "--input-format npy",
	"named-column-empty.csv": "the header has 4 names", "marks-end-above-start.txt": "moves only right and down", "no-grid.parquet": `has "id", "size"`,
}

// TestReportedFiles reads forms that the first release misread or refused: in one process, by value and shared.
func TestReportedFiles(t *testing.T) {
	s, _ := withRedis(t)
	s.dir = abs(t, "../../internal/input/testdata/reported")
	table := string(testenv.Must(os.ReadFile(filepath.Join(s.dir, "expected.tsv"))))
	want, musts := map[string][]string{}, map[string]string{}
	for _, line := range strings.Split(strings.TrimRight(table, "\n"), "\n")[1:] {
		f := strings.Split(line, "\t")
		command := strings.TrimSpace(f[0] + " " + f[1])
		want[command], musts[command] = append(want[command], strings.Join(f[3:], " ")), f[2]
	}
	for command, lines := range want {
		args := strings.Fields(strings.ReplaceAll(command, "' '", "SPACE"))
		for i := range args {
			args[i] = strings.ReplaceAll(strings.Trim(args[i], "'"), "SPACE", " ")
		}
		for _, how := range []string{"--redis=", "--shared=false", "--shared"} {
			p := s.start(append([]string{"run", how}, args...)...)
			status := p.Status()
			got := rows(t, p)
			if cause := refusals[command]; cause != "" && musts[command] != "read" {
				if status != 1 || len(got) != 1 || !strings.Contains(got[0].Error, cause) {
					t.Errorf("%s %s exited with %d, and gave %+v", how, command, status, got)
				}
				continue
			}
			isMismatch := strings.HasPrefix(command, "wrong-")
			if described := describeRows(got); described != strings.Join(lines, "\n") || (status == 1) != isMismatch || status > 1 {
				t.Errorf("%s %s exited with %d:\n got %q\nwant %q", how, command, status, described, lines)
			}
		}
	}
}

func describeRows(all []testenv.Row) string {
	number := func(n *int) string {
		if n == nil {
			return ""
		}
		return fmt.Sprint(*n)
	}
	var lines []string
	for _, r := range all {
		lines = append(lines, fmt.Sprintf("%s %s %d %d %s %s%s", r.ID, number(r.Expected), r.Rows, r.Cols, number(r.Moves), r.Hash, r.Error))
	}
	return strings.Join(lines, "\n")
}

func TestTheSummaryNamesFiles(t *testing.T) {
	s, _ := withRedis(t)
	testenv.Check(t, os.Mkdir(filepath.Join(s.dir, "d"), 0o700))
	s.write("d/README.md", "words")
	s.write("d/dataset_info.json", `{"splits":{}}`)
	s.write("d/film.mp4", "\x00")
	s.write("d/grid.py", "grid = "+shaft+"\n# "+noRoute)
	for _, how := range []string{"--redis=", "--shared=false", "--shared"} {
		s.fails(0, "run d "+how, "passed over 3 files", "passed over: d/README.md, d/dataset_info.json, d/film.mp4\n", "comments that may hold grids or answers, in d/grid.py")
		s.fails(1, "run d --exclude *.py --exclude *.md "+how, "passed over 4 files", "d/grid.py")
	}
	s.fails(1, "enqueue d --include *.mp4", "passed over: ")
	s.fails(2, "run d --include [", "list of globs")
	s.fails(2, "run d --wall x --free x", "both a wall and free")
	s.fails(0, "enqueue --batch b d --key grid")
	s.fails(2, "enqueue --batch b d --key b", `it began with --key "grid"`)
	s.write("snakeq.yaml", "exclude: ['*.py', '*.md']\n")
	s.fails(1, "run d", "passed over 4 files")
}

// TestWhatPipelinesWrite runs each case in one process, by value and, where the command can, shared.
func TestWhatPipelinesWrite(t *testing.T) {
	s, _ := withRedis(t)
	testenv.Check(t, os.CopyFS(s.dir, os.DirFS("../../internal/input/testdata/pipelines")))
	var cases []struct {
		Name, Stdout, Says     string
		Args, Verdicts, Fields []string
		Exit                   int
		Moves                  []*int
	}
	testenv.Check(t, json.Unmarshal([]byte(s.read("cases.json")), &cases))
	for _, c := range cases {
		for _, how := range []string{"--redis=", "--no-cache", "--shared"} {
			if how == "--shared" && c.Args[0] != "run" {
				continue
			}
			cmd, output := s.command(append(c.Args, how)...), cmp.Or(c.Stdout, "stdout.log")
			cmd.Stdout = testenv.Must(os.Create(s.path(output)))
			p := testenv.Start(t, cmd).Expect(c.Exit)
			var moves []*int
			var verdicts []string
			for line := range strings.Lines(s.read(output)) {
				var row struct {
					Moves   *int
					Verdict string
				}
				testenv.Check(t, json.Unmarshal([]byte(line), &row))
				moves, verdicts = append(moves, row.Moves), append(verdicts, row.Verdict)
				contains(t, line, c.Fields...)
			}
			isSaid := regexp.MustCompile(c.Says).MatchString(s.read(output) + p.Err.String())
			if !isSaid || c.Moves != nil && !reflect.DeepEqual(moves, c.Moves) || c.Verdicts != nil && !slices.Equal(verdicts, c.Verdicts) {
				t.Errorf("%s %s gives\n%s%s", c.Name, how, s.read(output), p.Err.String())
			}
		}
	}

	s.fails(2, "label delta/ --output-dir out", "delta/: this is a Delta table")

	// To append would read the rows of the run before.
	cmd := s.command("label", "own-output")
	cmd.Stdout = testenv.Must(os.OpenFile(s.path("own-output/labelled.jsonl"), os.O_WRONLY|os.O_APPEND, 0))
	contains(t, testenv.Start(t, cmd).Expect(2).Err.String(), "labelled.jsonl is both an input and the output")
}
