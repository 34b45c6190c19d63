package judge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/seeded"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

func mutate(rng *rand.Rand, route string) string {
	letters := []byte(route)
	for range rng.IntN(3) {
		at, letter := rng.IntN(len(letters)), "RDVH"[rng.IntN(4)]
		switch other := rng.IntN(len(letters)); rng.IntN(5) {
		case 0:
			letters[at] = letter
		case 1:
			letters = slices.Insert(letters, at, letter)
		case 2:
			letters = slices.Insert(letters, at, 'V', 'H')
		case 3:
			letters[at], letters[other] = letters[other], letters[at]
		default:
			letters = letters[:at+1]
		}
	}
	return string(letters)
}

func TestVerdictsAgreeWithAReplayByTheRules(t *testing.T) {
	var bfs oracle.BFS
	var s solver.Solver
	rng, source, seen := rand.New(rand.NewPCG(1, 1)), seeded.New(1), map[record.Verdict]int{}
	for range 20_000 {
		g := source.Random(2+rng.IntN(8), 2+rng.IntN(8), rng.Float64()/4)
		best := bfs.Moves(oracle.Unpack(g))
		claim := Claim{Route: mutate(rng, s.Route(g).Path+"R"[:max(-best, 0)]), Moves: new(best + rng.IntN(9)/8)}
		want, place, illegalAt := record.Correct, "", 0
		switch err := oracle.Replay(g, claim.Route); {
		case err != nil && strings.Contains(err.Error(), "illegal"):
			_, _ = fmt.Sscanf(err.Error(), "move %d", &illegalAt) // a wrong place fails below
			want, place = record.IllegalMove, fmt.Sprintf("move %d (%c) ", illegalAt+1, claim.Route[illegalAt])
		case err != nil:
			want = record.OffTarget
		case len(claim.Route) > best:
			want = record.NotShortest
		case *claim.Moves != best:
			want = record.WrongAnswer
		}
		got := Judge(claim, g, best)
		if got.Verdict != want || !strings.HasPrefix(got.Reason, place) || (got.Reason == "") != (want == record.Correct) {
			t.Fatalf("%s on %s is %+v, want %s %s", claim.Route, seeded.AppendJSON(nil, g), got, want, place)
		}
		if p := Replay(g, claim.Route).Obstacle; strings.Contains(got.Reason, "wall") && !g.Wall(p.Y, p.X) {
			t.Fatalf("%s on %s: %s", claim.Route, seeded.AppendJSON(nil, g), got.Reason)
		}
		seen[want]++
	}
	for _, v := range record.Verdicts[1:] {
		if seen[v] < 100 {
			t.Errorf("only %d claims were %s", seen[v], v)
		}
	}
}

// claims hands a file's claims to the grids a, b and c.
func claims(file string) (got, problems string) {
	return claimsFor(`{"id":"a","grid":$}{"id":"b","grid":$}{"id":"c","grid":$}`, file)
}

// claimsFor takes records in which $ stands for a grid.
func claimsFor(records, file string) (got, problems string) {
	answers, err := ReadAnswers(strings.NewReader(file), func(problem string) { problems += problem + "\n" })
	if err != nil {
		return "", err.Error()
	}
	var all []string
	input := strings.NewReader(strings.ReplaceAll(records, "$", "[[0,0],[0,0]]"))
	for rec := range testenv.Must(gridfile.OpenReader("", input, gridfile.Options{KeepFields: answers.KeyFields()})).All() {
		c := answers.For(&rec)
		text := c.Route
		if c.Moves != nil {
			text = fmt.Sprint(*c.Moves, text)
		}
		if c.Fault != "" {
			text = "!"
		}
		all = append(all, text)
	}
	answers.Finish()
	return strings.Join(all, "|"), problems
}

func TestFilesOfAnswers(t *testing.T) {
	for _, c := range [][3]string{
		{"3\n-1\n7\n\n", "3|-1|7", ""},
		{"\ufeff3 r,d\n\nR D v", "3RD||RDV", ""},
		{"```\n3\nI give up\n[\"R\", \"D\"]\n```", "3|!|RD", "line 3: the claim cannot be read"},
		{"1\n2\n3\n4", "1|2|3", "line 4: the claims go on"},
		{`{"moves":1}` + "\n\n" + `{"moves":` + "\n" + `{"Path":"rd"}`, "1|!|RD", "line 3"},
		{`{"id":"c","moves":"3"}` + "\n" + `{"id":"a","path":["R","d"],"moves":2.0}`, "2RD||3", ""},
		{"{oops\n" + `{"id":"b","moves":1}` + "\n" + `{"id":"b","moves":2}`, "|1|", `line 3: the id "b" has come before`},
		{`{"id":"x","moves":1}` + "\n" + `{"id":"a","moves":1}`, "1||", `"x" is unknown`},
		{`{"id":"a","moves":1.5}` + "\n" + `{"id":"b","seconds":2}` + "\n" + `{"id":"c","moves":null,"path":""}`, "!|!|", "neither moves nor path"},
		{`{"id":"a","moves":1}` + "\n" + `{"moves":2}`, "1||", "line 2: the claim has no id"},
		{"[\n" + ` {"id": "b",` + "\n" + `"moves": 2}` + "\n]", "|2|", ""},
		{`[{"moves":1},{"moves":2},{"mov`, "1|2|", "record 3"},
		{"[3, -1, 7]", "3|-1|7", ""},
		{"sep=;\nID;Moves;path\nb;2;\"R, D\"\na;1;", "1|2RD|", ""},
		{"id,moves\n,(count)\n \nb,2\na,1", "1|2|", "line 2: the claim has no id"},
		{"id,moves\n,1\nc,3\nc,3", "1|!|3", `this one has "c" and its grid "b"`},
		{"id,path\na,R,D\nb,RD", "!|RD|", "needs quotes"},
		{"moves\n1\n\"\"\n3", "1||3", ""},
		{"id,answer\nb,2\na,RD", "RD|2|", ""},
		{"prediction\n1\nNA\n3", "1||3", ""},
		{",task_id,Answer\n0,c,3", "||3", ""},
		{"id,answer,guess\na,1,2", "", `the first has "id,answer,guess"`},
		{"puzzle,count\na,1", "", `no record has moves or path`},
		{`{"id":"a","answer":1,"prediction":2}`, "", "no record has moves or path"},
		{"id,moves,path\na,NA,RD\nb,2,<NA>", "RD|2|", ""},
		{"right, rotate clockwise, Down\n4 ROTATE_COUNTER-CLOCKWISE -> move right\nrotate right", "RVD|4HR|!", "line 3"},
		{`{"path":["Move one cell to the right","move down one cell","up"]}` + "\n" + `{"path":"go right"}` + "\n" + `{"path":"RDX"}`, "RDU|!|!", `has "go"`},
		{"\xff\xd8\xff\x00", "||", "binary"},
	} {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			got, problems := claims(strings.ReplaceAll(c[0], "\n", eol))
			if got != c[1] || !strings.Contains(problems, c[2]) || c[2] == "" && problems != "" {
				t.Errorf("%q gives %s, and %q", c[0], got, problems)
			}
		}
	}
}

func TestClaimsAreJoinedByTheKeyThatBothHave(t *testing.T) {
	const ids, tasks = `{"id":"a","grid":$}{"id":"b","grid":$}`, `{"run_id":1,"task_id":"a","grid":$}{"run_id":1,"task_id":"b","grid":$}`
	for _, c := range [][4]string{
		{ids + ids, "id,moves\nb,1\na,2\na,3\nb,4", "2|1|3|4", `line 4: the id "a" has come before`},
		{ids + ids, "id,moves\na,1\nb,2", "1|2||", `"a" belongs to more grids than claims`},
		{ids, "task_id,moves\nb,1\na,2", "2|1", ""},
		{ids, "taskId,moves\nb,1", "|1", ""},
		{ids, "name,moves\nb,1\na,2", "2|1", ""},
		{ids, "id,custom_id,moves\nreq1,b,1\nreq2,a,2", "2|1", ""},
		{ids, "request_id,moves\nx,1\ny,2", "1|2", ""},
		{tasks, "run_id,task_id,moves\n1,b,1\n1,a,2", "2|1", ""},
		{tasks, "run_id,TASK_ID,moves\n1,b,1\n1,z,2", "|1", `the task_id "z" is unknown`},
		{tasks, "id,task_id,moves\n7,b,1\n8,a,2", "2|1", ""},
		{`{"index":1,"grid":$}{"index":0,"grid":$}`, "index,moves\n0,1\n1,2", "2|1", ""},
		{`{"index":1,"grid":$}{"index":0,"grid":$}`, "source,index,moves\nf,0,1\nf,1,2", "1|2", ""},
		{"$ $", "task_id,moves\nb,1\na,2\nc,3", "1|2", "so they are taken in order"},
	} {
		if got, problems := claimsFor(c[0], c[1]); got != c[2] || !strings.Contains(problems, c[3]) || c[3] == "" && problems != "" {
			t.Errorf("%q gives %s, and %q", c[1], got, problems)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	for _, file := range []string{"3 RD\n", `{"id":"a","path":["R"]}`, "id,moves\na,1", `[{"moves":1}]`} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if got, _ := claims(file); strings.Trim(got, "-0123456789|!ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			t.Fatalf("the claims are %q", got)
		}
	})
}
