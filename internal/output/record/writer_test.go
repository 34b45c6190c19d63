package record

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/solver"
)

var sampleRows = []Row{
	{Source: "a,b.csv", ID: "=1+1", Expected: new(-1), Hash: [32]byte{0xab}, Rows: 2, Cols: 3, Outcome: solver.Solved, Moves: 4, Cached: true},
	{Source: "-", Index: 1, ID: "ü\x1b", Outcome: Invalid, Error: `line 2: "x" is not a grid`},
}

func writeRows(w *Results, rows []Row) error {
	for i := range rows {
		if err := w.Add(&Record{Row: &rows[i]}); err != nil {
			return err
		}
	}
	return w.Flush()
}

func written(t *testing.T, format string, names ...string) string {
	t.Helper()
	var out strings.Builder
	w := NewResults(Target{Out: &out, Format: format}, must(ChooseColumns(names)))
	if err := errors.Join(writeRows(w, sampleRows), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRowsInEachTextFormat(t *testing.T) {
	for format, want := range map[string]string{
		JSONL: `{"source":"a,b.csv","id":"=1+1","expected":-1,"rotations":2,"cached":true}` + "\n" + `{"source":"-","id":"ü\u001b","cached":false}` + "\n",
		CSV:   "source,id,expected,rotations,cached\n\"a,b.csv\",'=1+1,-1,2,true\n-,\"ü\\x1b\",,,false\n",
		Table: "SOURCE   ID     EXPECTED  ROTATIONS  CACHED\na,b.csv  =1+1   -1        2          true\n-        ü\\x1b                       false\n",
	} {
		if got := written(t, format, "source", "id", "expected", "rotations", "cached"); got != want {
			t.Errorf("%s is\n%s\nwant\n%s", format, got, want)
		}
	}
	if got := written(t, CSV, "moves") + written(t, JSONL, "moves"); got != "moves\n4\n\"\"\n{\"moves\":4}\n{}\n" {
		t.Errorf("rows without a value are\n%s", got)
	}
}

func TestRowsInParquetHaveTheirTypes(t *testing.T) {
	type row struct {
		ID     *string `parquet:"id"`
		Hash   *string `parquet:"hash"`
		Moves  *int64  `parquet:"moves"`
		Cached *bool   `parquet:"cached"`
	}
	data := written(t, Parquet)
	want := []row{{new("=1+1"), new(sampleRows[0].Hash.String()), new(int64(4)), new(true)}, {new("ü\x1b"), nil, nil, new(false)}}
	if got := must(parquet.Read[row](strings.NewReader(data), int64(len(data)))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %s", must(json.Marshal(got)))
	}
}

// labelled answers each record of a text with 2 moves.
func labelled(t *testing.T, text, format string, chosen ...string) (string, error) {
	var out strings.Builder
	w := must(NewLabelled(Target{Out: &out, Format: format, Dir: t.TempDir()}, LabelOptions{Fields: chosen}))
	for rec := range must(input.OpenReader("g", strings.NewReader(text), input.Options{KeepFields: "*"})).All() {
		label, g := task.LabelOf(&rec)
		row := NewRow(&label, &task.Answer{Rows: g.Rows(), Cols: g.Cols(), Result: solver.Result{Outcome: solver.Solved, Moves: 2}})
		if err := w.Add(&Record{Row: &row, Input: &rec}); err != nil {
			return "", err
		}
	}
	err := w.Close()
	return strings.ReplaceAll(out.String(), strings.Repeat("0", 64), "H"), err
}

func TestLabelledRecordsKeepTheirFields(t *testing.T) {
	const text = `{"moves":9,"maze":["001","000"]}` + "\n" + `{"maze":[[0,2],[0,0]],"late":[1]}`
	const fault = `line 2: row 1, cell 2 holds "2", which is neither free nor a wall`
	for format, want := range map[string]string{
		JSONL: `{"input_moves":9,"maze":[[0,0,1],[0,0,0]],"hash":"H","outcome":"solved","moves":2,"rotations":0}` + "\n" +
			`{"maze":null,"late":[1],"outcome":"invalid","error":` + strconv.Quote(fault) + "}\n",
		CSV: "input_moves,maze,hash,outcome,moves,rotations,late,error\n" + `9,"[[0,0,1],[0,0,0]]",H,solved,2,0,,` + "\n" +
			`,,,invalid,,,[1],"` + strings.ReplaceAll(fault, `"`, `""`) + "\"\n",
	} {
		if got, err := labelled(t, text, format); got != want {
			t.Errorf("%s is\n%s%v", format, got, err)
		}
	}
	if got, err := labelled(t, text, JSONL, "index", "late", "grid"); got != `{"index":0,"grid":[[0,0,1],[0,0,0]]}`+"\n"+`{"index":1,"late":[1],"grid":null}`+"\n" {
		t.Errorf("the chosen fields are\n%s%v", got, err)
	}
	if _, err := labelled(t, `{"grid":[[0,0],[0,0]],"bell":"\u0007"}`, CSV); !errors.Is(err, field.ErrUnfit) || !strings.Contains(err.Error(), `g #0: the field "bell"`) {
		t.Errorf("a control character gave %v", err)
	}
}

func TestOneGuardAgainstFormulas(t *testing.T) {
	for text, want := range map[string]string{"=1": "'=1", "@a": "'@a", "+a": "'+a", "-1+1": "'-1+1", "'=1": "''=1", "-5": "-5", "-1.5": "-1.5", "-": "-", "a=1": "a=1"} {
		var rows strings.Builder
		if err := must(ChooseColumns([]string{"id"})).Write(Target{Out: &rows, Format: CSV}, Record{Row: &Row{ID: text}}); err != nil {
			t.Fatal(err)
		}
		records := must(labelled(t, `{"id":`+strconv.Quote(text)+`,"grid":[[0,0],[0,0]]}`, CSV, "id"))
		if rows.String() != "id\n"+want+"\n" || records != rows.String() || field.Unguard(want) != text {
			t.Errorf("%s is %q in a row, and %q in a record", text, &rows, records)
		}
	}
}

func TestFiltersAndStats(t *testing.T) {
	var out strings.Builder
	filter, stats := Filter{Only: []string{"mismatch", "invalid"}, Unique: true}, NewStats(Target{Out: &out, Format: JSONL}, false)
	for _, row := range slices.Concat(sampleRows, sampleRows, []Row{{Outcome: solver.NoRoute}}) {
		if r := (&Record{Row: &row}); filter.Takes(r) {
			must(0, stats.Add(r))
		}
	}
	want := `{"grids":3,"solved":1,"no_route":0,"start_blocked":0,"target_blocked":0,"invalid":2,"cached":1,"mismatched":1,"rotations":{"2":1}}` + "\n"
	if err := stats.Close(); err != nil || out.String() != want {
		t.Errorf("got %s%v", &out, err)
	}
}
