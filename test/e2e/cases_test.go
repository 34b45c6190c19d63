//go:build unix

package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/internal/gen/seeded"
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
