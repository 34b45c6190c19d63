package judge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/testenv"
)

// In the records of these tests, $1, $2 and $3 stand for three different grids.
var testGrids = strings.NewReplacer("$1", "[[0,0],[0,0]]", "$2", "[[0,0],[0,0],[0,0]]", "$3", "[[0,0,0],[0,0,0]]")

const abc = `{"id":"a","grid":$1}{"id":"b","grid":$2}{"id":"c","grid":$3}`

// refused is what claimsFor returns for claims that are unclear.
const refused = "refused"

// claimsFor returns the claims that each grid gets, with "|" between grids and "," between samples, and all that the checker has said.
func claimsFor(records string, opts Options) (claims, said string) {
	var text strings.Builder
	opts.Report = func(problem string) { said += problem + "\n" }
	opts.Emit = func(r *record.Record, c Claim) error {
		if r.Sample > 0 {
			text.WriteString(",")
		} else if r.Number > 1 {
			text.WriteString("|")
		}
		if r.HasClaim {
			text.WriteString(spell(c))
		}
		return nil
	}
	err := checkRecords(testGrids.Replace(records), opts)
	switch {
	case errors.Is(err, ErrUnclear):
		return refused, fault.Explain(err)
	case err != nil:
		return "failed", err.Error()
	}
	return text.String(), said
}

func checkRecords(records string, opts Options) error {
	checker, err := NewChecker(opts)
	if err != nil {
		return err
	}
	defer checker.Close()
	reader := testenv.Must(input.OpenReader("in", strings.NewReader(records), input.Options{KeepFields: record.FieldsBehind(checker.Fields())}))
	number := 0
	for input := range reader.All() {
		row := record.Row{Source: "in", Index: number, ID: input.ID, Outcome: record.Invalid}
		if input.Err == nil {
			result := new(solver.Solver).Solve(input.Grid)
			row.Hash, row.Outcome, row.Moves = input.Grid.Hash(), result.Outcome, result.Moves
		}
		number++
		if err := checker.Add(&record.Record{Row: &row, Input: &input, Number: number}); err != nil {
			return err
		}
	}
	return checker.Finish(context.Background())
}

func expectClaims(t *testing.T, records, file string, opts Options, want, wantSaid string) {
	t.Helper()
	if file != "" {
		opts.Answers = strings.NewReader(file)
	}
	got, said := claimsFor(records, opts)
	if got != want {
		t.Errorf("%.300q for %.100s gives %.100q, want %.100q\n%s", file, records, got, want, said)
	}
	if !strings.Contains(said, wantSaid) || wantSaid == "" && said != "" {
		t.Errorf("%.300q for %.100s says %q, want %q", file, records, said, wantSaid)
	}
}

func TestFilesOfAnswers(t *testing.T) {
	for _, c := range [][3]string{
		{"3\n-1\n7\n\n", "3|-1|7", ""},
		{"\ufeff3 r,d\n\nR D v", "3 RD||RDV", ""},
		{"```\n3\nI give up\n[\"R\", \"D\"]\n```", "3|!|RD", "line 3: the claim cannot be read"},
		{"1\n2\n3\n4", "1|2|3", "line 4: the claims go on"},
		{`{"moves":1}` + "\n\n" + `{"moves":` + "\n" + `{"Path":"rd"}`, "1|!|RD", "line 3"},
		{`{"id":"c","moves":"3"}` + "\n" + `{"id":"a","path":["R","d"],"moves":2.0}`, "2 RD||3", ""},
		{"{oops\n" + `{"id":"b","moves":1}` + "\n" + `{"id":"b","moves":2}`, "|1,2|", "line 1"},
		{`{"id":"x","moves":1}` + "\n" + `{"id":"a","moves":1}`, "1||", `"x" is unknown`},
		{`{"id":"a","moves":1.5}` + "\n" + `{"id":"b","seconds":2}` + "\n" + `{"id":"c","moves":null,"path":""}`, "!|!|", "no field with a claim"},
		{`{"id":"a","moves":1}` + "\n" + `{"moves":2}`, "1||", "line 2: the claim has no id"},
		{"[\n" + ` {"id": "b",` + "\n" + `"moves": 2}` + "\n]", "|2|", ""},
		{`[{"moves":1},{"moves":2},{"mov`, "1|2|", "record 3"},
		{"[3, -1, 7]", "3|-1|7", ""},
		{"{\n" + `"c": 3,` + "\n" + `"a": {"path": "RD"}, "b": ["D", "R"]}`, "RD|DR|3", ""},
		{`{"id":"b","model":"small","prediction":2}`, "|2|", ""},
		{`{"id":"b","error":"timeout"}` + "\n" + `{"id":"a","response":"So <answer>D</answer>"}`, "D|!|", "line 1"},
		{"sep=;\nID;Moves;path\nb;2;\"R, D\"\na;1;", "1|2 RD|", ""},
		{"id,moves\n,(count)\n \nb,2\na,1", "1|2|", "line 2: the claim cannot be read"},
		{"id,moves\n,1\nc,3\nc,3", "||3,3", "line 2: the claim has no id"},
		{"id,path\na,R,D\nb,RD", "!|RD|", "needs quotes"},
		{"moves\n1\n\"\"\n3", "1||3", ""},
		{",moves\n0,1\n1,2", "1|2|", ""},
		{",moves\n1,2\n0,1", refused, "--in-order"},
		{"id,answer\nb,2\na,RD", "RD|2|", ""},
		{"prediction\n1\nNA\n3", "1||3", ""},
		{",task_id,Answer\n0,c,3", "||3", ""},
		{"id,answer,guess\na,1,2", refused, "--claim answer"},
		{"puzzle,count\na,1\nb,2", refused, `the answers have the fields "puzzle", "count"`},
		{`{"id":"a","moves":1,"prediction":2}`, refused, "--claim prediction, or --claim moves"},
		{`{"id":"a","prediction":["RD","DR"]}`, "!||", "--claim prediction.0"},
		{"id,moves,path\na,NA,RD\nb,2,<NA>", "RD|2|", ""},
		{"right, rotate clockwise, Down\n4 ROTATE_COUNTER-CLOCKWISE -> move right\nrotate right", "RVD|4 HR|!", "line 3"},
		{`{"path":["Move one cell to the right","move down one cell","up"]}` + "\n" + `{"path":"go right"}`, "RDU|!|", `"go right" is neither`},
		{"\xff\xd8\xff\x00", "||", "binary"},
	} {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			expectClaims(t, abc, strings.ReplaceAll(c[0], "\n", eol), Options{}, c[1], c[2])
		}
	}
}

func TestHowClaimsAreJoined(t *testing.T) {
	const (
		ids      = `{"id":"a","grid":$1}{"id":"b","grid":$2}`
		tasks    = `{"run_id":1,"task_id":"a","grid":$1}{"run_id":1,"task_id":"b","grid":$2}`
		files    = `{"file":"a.png","grid":$1}{"file":"b.png","grid":$2}`
		numbered = `{"id":1,"grid":$1}{"id":2,"grid":$2}`
		bare     = "$1 $2"
	)
	second := testenv.Must(grid.FromCells([][]int{{0, 0}, {0, 0}, {0, 0}})).Hash().String()
	for _, c := range []struct{ records, file, join, want, said string }{
		{ids, "id,moves\nb,1\na,2\na,3\nb,4\na,5", "", "2,3,5|1,4", ""},
		{ids + ids, "id,moves\nb,1\na,2\na,3\nb,4", "", "2|1|3|4", ""},
		{ids + ids, "id,moves\na,1\nb,2", "", "1|2|1|2", ""},
		{ids, "task_id,moves\nb,1\na,2", "", "2|1", ""},
		{ids + `{"id":"bad","grid":[[0]]}`, "id,moves\nbad,1\na,2", "", "2||", ""},
		{numbered, "id,moves\n2.0,5.0\n1.0,6.0", "", "6|5", ""},
		{numbered, `{"2": 5, "1": 6}`, "", "6|5", ""},
		{bare, "hash,moves\n" + strings.ToUpper(second) + ",1", "", "|1", ""},
		{tasks, "id,TASK_ID,moves\n7,b,1\n8,z,2", "", "|1", `the TASK_ID "z" is unknown`},

		{ids, "name,moves\nb,1\na,2", "", refused, `"name", "moves"`},
		{ids, "name,moves\nb,1\na,2", "name=id", "2|1", ""},
		{ids, "request_id,moves\nx,1\ny,2", "", refused, "--join FIELD"},
		{ids, "id,custom_id,moves\nreq1,b,1\nreq2,a,2", "", refused, `the first claim has "req1", and the first grid "a"`},
		{ids, "id,custom_id,moves\nreq1,b,1\nreq2,a,2", "custom_id=id", "2|1", ""},
		{ids, `{"meta":{"of":"b"},"moves":1}`, "meta.of=id", "|1", ""},
		{ids, "id,moves\na,1", "uid", refused, `no claim has "uid"`},
		{tasks, "run_id,task_id,moves\n1,b,1\n1,a,2", "", refused, "--in-order"},
		{tasks, "run_id,task_id,moves\n1,b,1\n1,a,2", "run_id", refused, `different grids have the run_id "1"`},
		{tasks, "run_id,task_id,moves\n1,b,1\n1,a,2", "task_id", "2|1", ""},
		{files, "file,moves\nb.png,1\na.png,2", "", refused, `"file"`},
		{files, "file,moves\nb.png,1\na.png,2", "file", "2|1", ""},
		{bare, "doc_id,answer\n1,1\n0,2", "", refused, `"doc_id"`},
		{bare, "doc_id,answer\n1,1\n0,2", "doc_id=index", "2|1", ""},
		{bare, "source,moves\nin,1", "source", refused, "different grids have the source"},
		{"$1", "source,moves\n./in,1", "source", "1", ""},
		{`{"index":1,"grid":$1}{"index":0,"grid":$2}`, "index,moves\n0,1\n1,2", "index", "2|1", ""},
		{bare, `{"moves":1}` + "\n" + `{"moves":2,"doc_id":0}`, "", refused, "line 2"},
	} {
		expectClaims(t, c.records, c.file, Options{Join: c.join}, c.want, c.said)
	}
	expectClaims(t, ids, "id,moves\nb,1\na,2", Options{InOrder: true}, "1|2", "")
}

func TestWhereTheClaimIs(t *testing.T) {
	const labelled = `{"grid":$1,"input_moves":9,"input_path":"R","moves":1,"path":"D"}`
	for _, c := range []struct{ records, file, claim, want, said string }{
		{abc, `{"id":"b","choices":[{"message":{"content":"\\boxed{2}"}}]}`, "choices.0.message.content", "|2|", ""},
		{abc, `{"id":"b","a.b":1,"a":{"b":2}}`, "a.b", "|1|", ""},
		{abc, `{"id":"b","n":1,"way":"D"}`, "n way", "|1 D|", ""},
		{abc, `{"id":"b","n":1,"m":2}`, "n m", "|!|", "its fields disagree"},
		{abc, `{"id":"b","moves":1}`, "reply", refused, `no record has "reply"`},
		{`{"grid":$1,"moves":1,"path":"D"}{"grid":$2}`, "", "", "1 D|", ""},
		{`{"grid":$1,"answer":1,"prediction":2}`, "", "", "2", ""},
		{`{"grid":$1,"moves":1,"prediction":2}`, "", "", refused, "--claim prediction"},
		{`{"grid":$1,"moves":1}`, "", "reply", refused, "--answers"},
		{labelled, "", "", refused, "--claim input_moves --claim input_path"},
		{labelled, "", "input_moves input_path", "9 R", ""},
		{"$1", `{"input_moves":9,"moves":1}`, "", refused, "has been labelled"},
	} {
		var opts Options
		opts.Claim = append(opts.Claim, strings.Fields(c.claim)...)
		expectClaims(t, c.records, c.file, opts, c.want, c.said)
	}
}

func TestAClaimOverTheLimitCostsOnlyItsOwnVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("this reads 130 MB")
	}
	long := strings.Repeat("R", 33<<20)
	for _, file := range []string{
		"1\n$\n3\n",
		"id,path\na,1\nb,\"$\"\nc,3\n",
		`{"id":"a","path":1}` + "\n" + `{"id":"b","path":"$"}` + "\n" + `{"id":"c","path":3}`,
		`[{"id":"a","path":1}, {"id":"b","path":"$"}, {"id":"c","path":3}]`,
	} {
		got, said := claimsFor(abc, Options{Answers: strings.NewReader(strings.Replace(file, "$", long, 1))})
		if got != "1|!|3" || !strings.Contains(said, "over the limit") {
			t.Errorf("%q gives %.100q, and says %.300q", file, got, said)
		}
	}
}

// Both the records and the claims outgrow their room in memory, and go on in temporary files.
func TestAJoinThatIsLargerThanItsMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("this reads 40 MB")
	}
	const count = 400
	var records, file strings.Builder
	var want []string
	route := func(i int) string { return strings.Repeat("R", 90_000) + strings.Repeat("D", i) }
	for i := range count {
		fmt.Fprintf(&records, `{"key":"%d%s","grid":$1}`, i, strings.Repeat("x", 12_000))
		fmt.Fprintf(&file, `{"key":"%d%s","path":"%s"}`+"\n", count-1-i, strings.Repeat("x", 12_000), route(count-1-i))
		want = append(want, route(i))
	}
	expectClaims(t, records.String(), file.String(), Options{Join: "key"}, strings.Join(want, "|"), "")
}

func FuzzAnswers(f *testing.F) {
	for _, file := range []string{"3 RD\n", `{"id":"a","path":["R"]}`, "id,moves\na,1", `[{"moves":1}]`, `{"a":"\\boxed{1}"}`} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		got, _ := claimsFor(abc, Options{Answers: strings.NewReader(file)})
		if got != refused && (strings.Count(got, "|") != 2 || strings.Trim(got, "-0123456789 |,!RDVHUL") != "") {
			t.Fatalf("the claims are %q", got)
		}
	})
}
