package judge

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/oracle"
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

func TestTheClaimInAText(t *testing.T) {
	for _, c := range []struct{ text, extract, want string }{
		{"RRD.", "", "RRD"},
		{"**11**", "", "11"},
		{"`3 r, d`", "", "3 RD"},
		{"−1", "", "-1"},
		{"I think <answer>RRD</answer>", "", "RRD"},
		{"<answer>R</answer> no, <ANSWER>\n right, down \n</ANSWER> then <answer>D", "", "RD"},
		{`so $\boxed{11}$.`, "", "11"},
		{`\boxed{3} or rather \boxed{\text{R D}} \boxed{`, "", "RD"},
		{`<answer>\boxed{5}</answer>`, "", "5"},
		{`\boxed{5} <answer>7</answer>`, "", "7"},
		{"<answer></answer>", "", ""},
		{"The answer is 11.", "", "!"},
		{"<answer>11 or 13</answer>", "", "!"},
		{"1.5", "", "!"},
		{"99999999999999999999", "", "!"},
		{"Moves: 4. No, Moves: 6. Done", `Moves: (\d+)`, "6"},
		{"2 then 31", `\d*`, "31"},
		{"path=RD", `moves=(\d+)|path=(\w+)`, "RD"},
		{"11", `Moves: (\d+)`, "!"},
	} {
		var extract *regexp.Regexp
		if c.extract != "" {
			extract = regexp.MustCompile(c.extract)
		}
		if got := spell(claimOfText(c.text, extract)); got != c.want {
			t.Errorf("the claim of %q is %q, want %q", c.text, got, c.want)
		}
	}
}

// spell returns a claim's text, or "!" if it cannot be read.
func spell(c Claim) string {
	if c.Fault != "" {
		return "!"
	}
	return c.String()
}
