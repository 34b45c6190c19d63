//go:build unix

package e2e

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/internal/seeded"
	"github.com/snakeq/snakeq/test/testenv"
)

// A sampleCase has a field of each kind that JSON has.
type sampleCase struct {
	ID    string   `json:"id" parquet:"id"`
	Maze  string   `json:"maze" parquet:"maze"`
	Note  string   `json:"note" parquet:"note"`
	Moves int64    `json:"moves" parquet:"moves"`
	Score float64  `json:"score" parquet:"score"`
	OK    bool     `json:"ok" parquet:"ok"`
	Tags  []string `json:"tags" parquet:"tags,list"`
	Meta  struct {
		Level int64 `json:"level" parquet:"level"`
	} `json:"meta" parquet:"meta"`
}

func sampleCases(seed uint64) (cases []sampleCase) {
	rng, source := rand.New(rand.NewPCG(seed, 1)), seeded.New(seed)
	notes := []string{"", "007", " a, \"b\"; c ", "two\nlines", "=1+1", "'=1", "-5", "迷宫 \u202e", "[[0,0],[0,0]]", "null", `back\slash`}
	for i := range 60 {
		c := sampleCase{ID: fmt.Sprint("case ", i), Note: notes[i%len(notes)], Moves: rng.Int64() >> rng.IntN(64), Score: rng.NormFloat64(), OK: i%2 == 0}
		c.Maze = string(seeded.AppendJSON(nil, source.Random(2+rng.IntN(20), 2+rng.IntN(20), 0.15)))
		c.Tags, c.Meta.Level = notes[:rng.IntN(4)], rng.Int64N(9)
		cases = append(cases, c)
	}
	cases[7].Maze = "[[0,0],[0]]"
	return cases
}

// asText is how CSV has a value.
func asText(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

type record = map[string]json.RawMessage

// writeCases returns the records, as JSON has them.
func (s shell) writeCases(cases []sampleCase) (records []record) {
	var lines, table, columns bytes.Buffer
	names := []string{"id", "maze", "note", "moves", "score", "ok", "tags", "meta"}
	w := csv.NewWriter(&table)
	testenv.Check(s.t, w.Write(names))
	for _, c := range cases {
		line := testenv.Must(json.Marshal(c))
		lines.Write(append(bytes.Replace(line, fmt.Appendf(nil, "%q", c.Maze), []byte(c.Maze), 1), '\n'))
		records = append(records, testenv.Decode[record](s.t, bytes.NewReader(line))...)
		var cells []string
		for _, name := range names {
			cells = append(cells, strings.Replace(asText(records[len(records)-1][name]), "'=1", "''=1", 1))
		}
		testenv.Check(s.t, w.Write(cells))
	}
	w.Flush()
	testenv.Check(s.t, parquet.Write(&columns, cases, parquet.MaxRowsPerRowGroup(25)))
	s.write("in.jsonl", lines.String())
	s.write("in.csv", table.String())
	s.write("in.parquet", columns.String())
	return records
}

// answers returns what must be the same in each form of a dataset.
func (s shell) answers(args ...string) string {
	p := s.start(append([]string{"run", "--redis=", "--fields", "hash,outcome,moves"}, args...)...)
	if p.Status() > 1 {
		s.t.Fatalf("%v: %s", args, p.Err.String())
	}
	return p.Out.String()
}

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

func TestLabelKeepsTheAnswersOfEverySample(t *testing.T) {
	s := newShell(t)
	samples := []string{abs(t, "../../grid/gridfile/testdata/inputs"), abs(t, "../../grid/gridfile/testdata/reported"), abs(t, "../../examples")}
	want := s.answers(samples...)
	for _, ending := range outputs[:3] {
		s.run(1, append([]string{"label", "-o", "out" + ending}, samples...)...)
		if got := s.answers("out" + ending); got != want || strings.Count(got, "solved") < 50 {
			t.Errorf("as %s, the answers are\n%s\nwant\n%s", ending, got, want)
		}
	}
}

func TestLabelledRecords(t *testing.T) {
	s := newShell(t)
	s.write("a.jsonl", `{"hash":1,"input_hash":2,"board":["001","000"],"path":"p"}`+"\n"+shaft+"\n"+`{"grid":5,"error":"e"}`)
	want := `{"input_hash_2":1,"input_hash":2,"board":[[0,0,1],[0,0,0]],"input_path":"p","hash":"004366ee18048a07a5ebf3264aaa96aba76082bb383aee8791a7215ae9dbdfa5",` +
		`"outcome":"solved","moves":2,"rotations":0,"path":"DR"}` + "\n" +
		`{"grid":` + shaft + `,"hash":"` + shaftHash + `","outcome":"solved","moves":7,"rotations":2,"path":"VDDDHDR"}` + "\n" +
		`{"grid":null,"input_error":"e","outcome":"invalid","error":"line 3: \"grid\" holds no list of rows"}` + "\n"
	if got := s.run(1, "label", "--paths", "a.jsonl").Out.String(); got != want {
		t.Errorf("the records are\n%s", got)
	}
	p := s.fails(1, "label a.jsonl --rotations 1: --fields index,grid,moves,typo --format csv", `"typo", which no record has`, "the filters kept 1")
	if got := p.Out.String(); got != "index,grid,moves\n1,\""+shaft+"\",7\n" {
		t.Errorf("the CSV is\n%s", got)
	}

	s.write("odd.jsonl", `{"grid":`+shaft+`,"bell":"\u0007","n":0.5}`+"\n"+`{"grid":`+shaft+`,"n":9007199254740993}`)
	s.write("latin.csv", "grid,name\n\""+shaft+"\",\xe9")
	s.fails(2, "label odd.jsonl -o out.csv", `odd.jsonl #0: the field "bell" has a control character`, "out.csv is not written")
	s.fails(2, "label odd.jsonl -o out.parquet", `the field "n" has fractions`)
	s.fails(2, "label latin.csv -o out.jsonl", `"name" is not in UTF-8`)
	s.hasOnly("a.jsonl", "latin.csv", "odd.jsonl")
}

// More records than may wait for their rows.
func TestLabelOfALargeInputOnRedis(t *testing.T) {
	s, _ := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 150_000, 8, 1)
	s.fails(0, "label -o out.jsonl "+d.Path, "150,000 grids")
	d.Verify(t, stdout(s.run(0, "run", "--redis=", "out.jsonl")))
	s.fails(0, "check out.jsonl --stats", "150,000 cached", "150,000 of 150,000 correct")
}

type arrowColumn struct {
	Type, Notes string
	Values      []json.RawMessage
}

func (s shell) arrow(args ...string) (columns map[string]arrowColumn) {
	s.t.Helper()
	cmd := testenv.Command(binaries.Arrow(s.t), args...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 && json.Unmarshal(out, &columns) != nil {
		s.t.Fatalf("Arrow cannot %s: %v\n%s", args, err, out)
	}
	return columns
}

func TestArrowOpensTheParquet(t *testing.T) {
	s := newShell(t)
	want := s.writeCases(sampleCases(1))
	s.run(1, "label", "in.jsonl", "-o", "out.parquet")
	got := s.arrow("read", "out.parquet")
	for name, kind := range map[string]string{"note": "utf8", "score": "float64", "ok": "bool", "tags": "list<element: utf8", "meta": "struct<level: int64", "maze": "list<element: list<"} {
		contains(t, got[name].Type, kind)
		for i, rec := range want {
			if value := got[name].Values[i]; !sameJSON(value, rec[name]) && string(value) != asText(rec[name]) && i != 7 {
				t.Errorf("%s of record %d is %s, want %s", name, i, value, rec[name])
			}
		}
	}

	s.arrow("write", "typed.parquet")
	s.fails(2, "label typed.parquet", `"blob" has bytes that are no text`)
	contains(t, s.run(0, "label", "typed.parquet", "--fields", "huge,double,day,time,price,counts").Out.String(),
		`{"huge":18446744073709551615,"double":2.0,"day":"2024-02-29","time":"2024-02-29T12:00:00.123456Z","price":-12.34,"counts":{"k":1,"l":null}}`)

	s.run(0, "run", "typed.parquet", "-o", "rows.parquet")
	if moves := s.arrow("read", "rows.parquet")["moves"]; fmt.Sprintf("%s", moves) != "{int64  [2 1 1]}" {
		t.Errorf("the moves are %s", moves)
	}
}

// hasOnly checks the names in the shell's folder, hidden ones too.
func (s shell) hasOnly(names ...string) {
	s.t.Helper()
	var got []string
	for _, e := range testenv.Must(os.ReadDir(s.dir)) {
		got = append(got, e.Name())
	}
	if !reflect.DeepEqual(got, names) {
		s.t.Errorf("the folder has %q, want %q", got, names)
	}
}

func TestNoRecordGetsTheAnswerOfAnotherAfterAFailedChunk(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"label", "check"} {
		t.Run(command, func(t *testing.T) {
			s, r := withRedis(t)
			s = s.quick()
			d := testenv.NewDataset(t, "g.pbm", 6000, 8, 1)
			r.Client.Set(t.Context(), "asynq:{snakeq-normal}:paused", 1, 0)
			p := s.start(command, d.Path, "--fields", "index,hash,outcome,moves")
			testenv.Eventually(t, "the tasks wait", func() bool { return r.Client.LLen(t.Context(), "asynq:{snakeq-normal}:pending").Val() == 3 })
			for _, task := range pending(t, r) {
				if strings.HasSuffix(task.ID, ":1:0") {
					testenv.Check(t, inspector(r).DeleteTask(task.Queue, task.ID))
				}
			}
			testenv.Check(t, inspector(r).UnpauseQueue("snakeq-normal"))
			got := rows(t, p.Expect(3))
			contains(t, p.Err.String(), "chunk 1: its task was deleted")
			if len(got) > 2000 || slices.ContainsFunc(got, func(row testenv.Row) bool { return !d.IsRight(row) }) {
				t.Errorf("%d rows are printed, and 2,000 come before the gap", len(got))
			}
		})
	}
}
