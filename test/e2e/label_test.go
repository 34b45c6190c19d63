//go:build unix && full

package e2e

import (
	"bytes"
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

func sameJSON(a, b []byte) bool {
	decode := func(text []byte) (value any) {
		d := json.NewDecoder(bytes.NewReader(text))
		d.UseNumber()
		_ = d.Decode(&value) // nil differs from any value of the samples
		if n, isNumber := value.(json.Number); isNumber && strings.ContainsAny(string(n), ".e") {
			return testenv.Must(n.Float64())
		}
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

var outputs = []string{".jsonl", ".csv", ".parquet", ".jsonl.zst", ".csv.gz"}

func TestLabelKeepsFieldsBetweenEveryPairOfFormats(t *testing.T) {
	s, _ := withRedis(t)
	for seed := range uint64(2) {
		want := s.writeCases(sampleCases(seed))
		for _, in := range []string{"in.jsonl", "in.csv", "in.parquet"} {
			answers := s.answers(in)
			for _, ending := range outputs {
				out := "out" + ending
				s.run(1, "label", in, "-o", out, []string{"--redis=", "--drain"}[seed])
				if got := s.answers(out); got != answers || strings.Count(got, "\n") != len(want) {
					t.Fatalf("%s as %s has the answers\n%s\nwant\n%s", in, out, got, answers)
				}
				got := testenv.Decode[record](t, stdout(s.run(1, "label", "--redis=", out)))
				for i, rec := range want {
					for name, value := range rec {
						kept := got[i][cmp.Or(map[string]string{"moves": "input_moves"}[name], name)]
						isText := strings.Contains(in+out, "csv")
						if name != "maze" && !sameJSON(kept, value) && (!isText || !sameJSON([]byte(asText(kept)), value)) {
							t.Fatalf("%s as %s: %s of record %d is %s, want %s", in, out, name, i, kept, value)
						}
					}
				}
			}
		}
	}
}

func TestNoRecordGetsTheAnswerOfAnotherAfterAFailedTask(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"label", "check"} {
		t.Run(command, func(t *testing.T) {
			s, r := withRedis(t)
			s = s.quick()
			d := testenv.NewDataset(t, "g.pbm", 6000, 8, 1)
			r.Client.Set(t.Context(), "asynq:{snakeq-grids-normal}:paused", 1, 0)
			p := s.start(command, d.Path, "--fields", "index,hash,outcome,moves")
			testenv.Eventually(t, "the tasks wait", func() bool { return r.Client.LLen(t.Context(), "asynq:{snakeq-grids-normal}:pending").Val() == 3 })
			for _, task := range pending(t, r) {
				if strings.HasSuffix(task.ID, ":1:0") {
					testenv.Check(t, inspector(r).DeleteTask(task.Queue, task.ID))
				}
			}
			testenv.Check(t, inspector(r).UnpauseQueue("snakeq-grids-normal"))
			got := rows(t, p.Expect(3))
			contains(t, p.Err.String(), "task 1: it was deleted")
			if len(got) > 2000 || slices.ContainsFunc(got, func(row testenv.Row) bool { return !d.IsRight(row) }) {
				t.Errorf("%d rows are printed, and 2,000 come before the gap", len(got))
			}
		})
	}
}

func TestTheProcessAndTheFleetWriteTheSameBytes(t *testing.T) {
	s, _ := withFleet(t)
	s.worker()
	s.with("GOMAXPROCS=5").worker()
	// Each sample gets a folder of its own, since some differ only in their endings.
	for i, name := range testenv.Must(filepath.Glob("../../internal/input/testdata/*/*.*")) {
		if data, err := os.ReadFile(name); err == nil && filepath.Base(name) != "expected.tsv" {
			s.put(fmt.Sprintf("data/%03d/%s", i, filepath.Base(name)), string(data))
		}
	}
	s.writeCases(sampleCases(1))
	for _, name := range []string{"in.jsonl", "in.csv", "in.parquet"} {
		s.put("data/"+name+"s/"+name, s.read(name))
	}
	for i, name := range []string{"big.jsonl", "big.parquet", "big.csv.gz", "big.jsonl.zst"} {
		s.put(fmt.Sprintf("data/gen%d/.keep", i), "")
		s.run(0, "gen", "-n", "6000", "--size", "12", "--with-answers", "-o", fmt.Sprintf("data/gen%d/%s", i, name))
	}
	want := s.answers("data")
	for i, options := range []string{"", "--keep-grid=false --format parquet --paths", "--format csv --fields source,member,index,id,hash,outcome,moves,error"} {
		alone, fleet := fmt.Sprint("alone", i), fmt.Sprint("fleet", i)
		s.with("GOMAXPROCS=1").fails(1, "label data --output-dir "+alone+" "+options)
		s.fails(1, "label data --shared --cache --output-dir "+fleet+" "+options)
		if files := s.sameFolders(alone, fleet); len(files) < 50 {
			t.Errorf("there are %d outputs", len(files))
		}
		valid := func(answers string) string {
			return regexp.MustCompile(`.*"invalid".*\n`).ReplaceAllString(answers, "")
		}
		if i == 1 && valid(s.answers(fleet)) != valid(want) {
			t.Errorf("with %s, the outputs have other grids than the inputs", options)
		}
	}
}
