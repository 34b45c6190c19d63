//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/test/testenv"
)

// A question is a record of a test set, as label writes it.
type question struct {
	ID, Hash, Path   string
	Moves, Rotations int
}

type tally struct{ Claims, Correct int }

// A score is what check prints under --stats.
type score struct {
	tally
	Grids       int
	ByRotations map[int]tally   `json:"by_rotations"`
	PassAt      map[int]float64 `json:"pass_at"`
}

// A model is simulated, so its score is known.
type model struct {
	file, header, flags string
	samples             int
	// correct has, for 0, 2, 4, 6 and 8 rotations, how many samples of each grid are correct.
	correct [5]int
	passAt  map[int]float64
	reply   func(q question, isCorrect bool) string
}

var models = []model{
	{
		file: "chat.jsonl", flags: "--join custom_id=id --claim choices.0.message.content", samples: 4, correct: [5]int{4, 3, 2, 1, 0},
		passAt: map[int]float64{1: 0.5, 2: (1 + 1 + 5.0/6 + 0.5) / 5, 4: 0.8},
		reply: func(q question, isCorrect bool) string {
			right, wrong := q.Path, q.Path[1:]
			if !isCorrect {
				right, wrong = wrong, right
			}
			text := fmt.Sprintf("Perhaps <answer>%s</answer>.\nNo: <answer>%s</answer>", wrong, right)
			return fmt.Sprintf(`{"id":"request","custom_id":%q,"choices":[{"message":{"content":%q}}]}`, q.ID, text)
		},
	},
	{
		file: "counts.csv", header: "hash,model,prediction\n", samples: 1, correct: [5]int{1, 1, 0, 1, 0},
		passAt: map[int]float64{1: 0.6},
		reply: func(q question, isCorrect bool) string {
			if !isCorrect {
				q.Moves += 2
			}
			return fmt.Sprintf(`%s,small,\boxed{%d}`, q.Hash, q.Moves)
		},
	},
	{
		file: "prose.jsonl", flags: `--extract takes.(\d+)`, samples: 3, correct: [5]int{3, 1, 1, 0, 1},
		passAt: map[int]float64{1: 0.4, 2: (1 + 3*2.0/3) / 5},
		reply: func(q question, isCorrect bool) string {
			if !isCorrect {
				return fmt.Sprintf(`{"id":%q,"response":"I give up."}`, q.ID)
			}
			return fmt.Sprintf(`{"id":%q,"response":"One way takes 1 move less, so it takes %d moves."}`, q.ID, q.Moves)
		},
	},
}

func (m model) answer(questions []question) string {
	var lines []string
	for _, q := range questions {
		for sample := range m.samples {
			lines = append(lines, m.reply(q, sample < m.correct[q.Rotations/2]))
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return m.header + strings.Join(lines, "\n")
}

func TestFromADatasetToTheScoresOfThreeModels(t *testing.T) {
	const share = 40
	s := newShell(t)
	pool := s.run(0, strings.Fields("gen -n 1500 --size 12:16 --rotations 0:8 --with-answers")...).Out.String()
	trained := strings.Join(strings.SplitAfter(pool, "\n")[:700], "")
	s.put("pool/0.jsonl", pool, "pool/again.jsonl", pool)
	s.fed(strings.NewReader(trained)).run(0, "label", "-", "-o", "train.parquet")
	s.fails(0, "label pool --not-in train.parquet --rotations 0:8 --sample 40 --per-rotations --paths -o test.jsonl", "left out 1,400 records")

	var questions []question
	for line := range strings.Lines(s.read("test.jsonl")) {
		var q question
		testenv.Check(t, json.Unmarshal([]byte(line), &q))
		questions = append(questions, q)
		if strings.Contains(trained, fmt.Sprintf(`"id":%q`, q.ID)) {
			t.Errorf("%s has leaked", q.ID)
		}
	}
	for _, m := range models {
		args := "check test.jsonl --stats --report report.html --answers " + s.write(m.file, m.answer(questions)) + " " + m.flags
		var got score
		testenv.Check(t, json.NewDecoder(stdout(s.fails(1, args, "joined by"))).Decode(&got))
		want := score{Grids: 5 * share, ByRotations: map[int]tally{}}
		for i, correct := range m.correct {
			want.ByRotations[2*i] = tally{share * m.samples, share * correct}
			want.Claims += share * m.samples
			want.Correct += share * correct
		}
		if got.Grids != want.Grids || got.tally != want.tally {
			t.Errorf("%s has %v on %d grids, want %v on %d", m.file, got.tally, got.Grids, want.tally, want.Grids)
		}
		if !maps.Equal(got.ByRotations, want.ByRotations) {
			t.Errorf("%s has %v by rotations, want %v", m.file, got.ByRotations, want.ByRotations)
		}
		if !maps.EqualFunc(got.PassAt, m.passAt, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Errorf("%s has pass@k %v, want %v", m.file, got.PassAt, m.passAt)
		}
		contains(t, s.read("report.html"), fmt.Sprintf(`id="accuracy">%.1f%%`, 100*m.passAt[1]))
	}
}

func TestASampleIsTheSameInEveryFormatAndThroughRedis(t *testing.T) {
	s, _ := withRedis(t)
	s.run(0, "gen", "-n", "3000", "--size", "8", "-o", "pool.jsonl")
	s.run(0, "gen", "-n", "3000", "--size", "8", "-o", "pool.pbm")
	s.run(0, "gen", "-n", "1000", "--size", "8", "-o", "train.csv")
	const flags = " --not-in train.csv --sample 50 --fields hash"
	want := s.fails(0, "run --redis= pool.jsonl"+flags).Out.String()
	if different := slices.Compact(slices.Sorted(strings.Lines(want))); len(different) != 50 {
		t.Errorf("the sample has %d different grids", len(different))
	}
	for _, command := range []string{"run pool.pbm", "label pool.jsonl", "label --redis= pool.pbm pool.jsonl"} {
		s.prints(0, command+flags, want)
	}
}

func TestOwnFieldsOfCheckKeepTheirTypesInParquet(t *testing.T) {
	s := newShell(t)
	s.put("c.jsonl", `{"id":"a","level":3,"grid":`+shaft+"}", "a.csv", "id,moves\na,7\na,5\n")
	s.fails(1, "check c.jsonl --answers a.csv --fields level,sample,claim,verdict -o rows.parquet")
	type row struct {
		Level   int64  `parquet:"level,optional"`
		Sample  int64  `parquet:"sample,optional"`
		Claim   string `parquet:"claim,optional"`
		Verdict string `parquet:"verdict,optional"`
	}
	want := []row{{3, 0, "7", "correct"}, {3, 1, "5", "wrong_answer"}}
	if got := testenv.Must(parquet.ReadFile[row](s.path("rows.parquet"))); !slices.Equal(got, want) {
		t.Errorf("the rows are %v", got)
	}
}

func TestLabelAndCheckLeaveNoUnnamedBatch(t *testing.T) {
	s, r := withRedis(t)
	s.put("data/c.jsonl", mixedCases, "a.csv", "id,moves\nnobody,1\n")
	isEmpty := func(after string) {
		t.Helper()
		if left := s.run(0, "status").Out.String(); left != "" {
			t.Errorf("%s has left %s", after, left)
		}
	}
	s.worker("--data-root", ".", "--output-root", ".")
	for command, status := range map[string]int{
		"label data":                           1,
		"label data --shared --output-dir out": 1,
		"check data":                           1,
		"check data --answers a.csv":           2,
	} {
		s.fails(status, command)
		isEmpty(command)
	}

	in, w := pipe(t)
	p := s.fed(in).start("label", "-")
	fmt.Fprintln(w, shaft)
	testenv.Eventually(t, "a record is printed", func() bool { return p.Out.String() != "" })
	p.Signal(os.Interrupt)
	p.Expect(130)
	isEmpty("Ctrl-C")
	drained(t, r)

	s.fails(1, "label data --shared --output-dir named --batch named")
	if got := s.status("named"); got.State != "done" {
		t.Errorf("a named batch is %+v", got)
	}
}
