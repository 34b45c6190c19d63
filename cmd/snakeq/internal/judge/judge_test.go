package judge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/oracle"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/seeded"
	"github.com/snakeq/snakeq/solver"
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
	answers := ReadAnswers(strings.NewReader(file), func(problem string) { problems += problem + "\n" })
	var all []string
	for _, id := range []string{"a", "b", "c"} {
		c := answers.For(id)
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
		{`{"id":"a","moves":1.5}` + "\n" + `{"id":"b","answer":2}` + "\n" + `{"id":"c","moves":null,"path":""}`, "!|!|", "neither moves nor path"},
		{`{"id":"a","moves":1}` + "\n" + `{"moves":2}`, "1||", "line 2: the claim has no id"},
		{"[\n" + ` {"id": "b",` + "\n" + `"moves": 2}` + "\n]", "|2|", ""},
		{`[{"moves":1},{"moves":2},{"mov`, "1|2|", "record 3"},
		{"[3, -1, 7]", "3|-1|7", ""},
		{"sep=;\nID;Moves;path\nb;2;\"R, D\"\na;1;", "1|2RD|", ""},
		{"id,moves\n,(count)\n \nb,2\na,1", "1|2|", "line 2: the claim has no id"},
		{"id,moves\n,1\nc,3\nc,3", "1|!|3", `this one has "c" and its grid "b"`},
		{"id,path\na,R,D\nb,RD", "!|RD|", "needs quotes"},
		{"moves\n1\n\"\"\n3", "1||3", ""},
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
