package enqueue_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/test/testenv"
)

// A randomTable is a dataset whose columns are drawn too. Other libraries than snakeq's write it, and read its outputs.
type randomTable struct {
	names []string
	// kept has the name that each column must get in an output.
	kept  []string
	types []reflect.Type
	rows  [][]reflect.Value
}

type nestedValue struct {
	Step int64  `json:"step" parquet:"step"`
	Text string `json:"text" parquet:"text"`
}

var (
	keptNames = [][2]string{
		{"note", "note"}, {"Moves", "input_Moves"}, {"error", "input_error"}, {"PATH", "input_PATH"}, {"größe", "größe"},
		{"a b", "a b"}, {"solution", "solution"}, {"source", "source"}, {"=sum", "=sum"}, {"maze", "maze"},
	}
	texts = []string{
		"", " ", "  6 moves", "trailing ", "007", "-0,25", "=1+1", "'=1", "- item", `a, "b"; c`, "two\nlines", "\ttab", `back\slash`, "null",
		"迷宫 \u202e", "[[0,0],[0,1]]", "starts at [(0,0),(0,1)]\n..\n..", "[[0,0],{", "# no comment",
	}
)

func randomValue(rng *rand.Rand, kind int) reflect.Value {
	text := texts[rng.IntN(len(texts))]
	return []reflect.Value{
		reflect.ValueOf(text), reflect.ValueOf(rng.Int64() >> rng.IntN(64)), reflect.ValueOf(rng.NormFloat64()), reflect.ValueOf(rng.IntN(2) == 0),
		reflect.ValueOf([]string{text, "x"}), reflect.ValueOf([]int64{rng.Int64N(300), 1}), reflect.ValueOf(nestedValue{rng.Int64N(9), text}),
	}[kind]
}

func newRandomTable(rng *rand.Rand) (table randomTable) {
	table.rows = make([][]reflect.Value, 1+rng.IntN(8))
	add := func(name, kept string, value func() reflect.Value) {
		table.names, table.kept, table.types = append(table.names, name), append(table.kept, kept), append(table.types, value().Type())
		for i := range table.rows {
			table.rows[i] = append(table.rows[i], value())
		}
	}
	order := rng.Perm(len(keptNames))[:1+rng.IntN(6)]
	gridAt := rng.IntN(len(order))
	for place, i := range order {
		if place == gridAt {
			drawings := [][]string{{"..#", "..."}, {"####", "#S.#", "#.E#"}, {"001", "000"}, {"..", "."}, {"x.", ".."}}
			add("grid", "grid", func() reflect.Value { return reflect.ValueOf(drawings[rng.IntN(len(drawings))]) })
		}
		kind := rng.IntN(7)
		add(keptNames[i][0], keptNames[i][1], func() reflect.Value { return randomValue(rng, kind) })
	}
	return table
}

func structOf(names []string, types []reflect.Type) reflect.Type {
	var fields []reflect.StructField
	for i, name := range names {
		options := ""
		if types[i].Kind() == reflect.Slice {
			options = ",list"
		}
		tag := fmt.Sprintf("json:%q parquet:%q", name, name+options)
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: types[i], Tag: reflect.StructTag(tag)})
	}
	return reflect.StructOf(fields)
}

func jsonOf(v reflect.Value) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.Interface()) // each of the kinds has JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// textOf is how CSV has a value.
func textOf(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return v.String()
	}
	return jsonOf(v)
}

func (table randomTable) write(t *testing.T, name string) {
	var lines, cells, columns bytes.Buffer
	rowType := structOf(table.names, table.types)
	asCSV, asParquet := csv.NewWriter(&cells), parquet.NewWriter(&columns, parquet.SchemaOf(reflect.New(rowType).Interface()))
	testenv.Check(t, asCSV.Write(table.names))
	for _, values := range table.rows {
		row := reflect.New(rowType)
		var texts []string
		for i, v := range values {
			row.Elem().Field(i).Set(v)
			texts = append(texts, textOf(v))
			if texts[i] == "'=1" { // in CSV that is a formula with its guard
				texts[i] = "''=1"
			}
		}
		lines.WriteString(jsonOf(row) + "\n")
		testenv.Check(t, errors.Join(asCSV.Write(texts), asParquet.Write(row.Interface())))
	}
	asCSV.Flush()
	testenv.Check(t, asParquet.Close())
	data := map[string]*bytes.Buffer{".jsonl": &lines, ".csv": &cells, ".parquet": &columns}[filepath.Ext(name)]
	testenv.Check(t, os.WriteFile(name, data.Bytes(), 0o600))
}

// read returns an output's values of the table's columns, which it takes to have some types.
func (table randomTable) read(t *testing.T, name string, types []reflect.Type) (rows [][]reflect.Value) {
	data, rowType := testenv.Must(os.ReadFile(name)), structOf(table.kept, types)
	add := func(decode func(row reflect.Value) error) {
		for row := reflect.New(rowType); ; row = reflect.New(rowType) {
			if err := decode(row); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var values []reflect.Value
			for i := range types {
				values = append(values, row.Elem().Field(i))
			}
			rows = append(rows, values)
		}
	}
	switch filepath.Ext(name) {
	case ".jsonl":
		decoder := json.NewDecoder(bytes.NewReader(data))
		add(func(row reflect.Value) error { return decoder.Decode(row.Interface()) })
	case ".parquet":
		reader := parquet.NewReader(bytes.NewReader(data))
		add(func(row reflect.Value) error { return reader.Read(row.Interface()) })
	default:
		reader := csv.NewReader(bytes.NewReader(data))
		header := testenv.Must(reader.Read())
		add(func(row reflect.Value) error {
			cells, err := reader.Read()
			for i := 0; i < len(table.kept) && err == nil; i++ {
				if unguarded(header[i]) != table.kept[i] {
					return fmt.Errorf("the header is %q", header)
				}
				if cell := row.Elem().Field(i); cell.Kind() == reflect.String {
					cell.SetString(unguarded(cells[i]))
				} else {
					err = json.Unmarshal([]byte(cells[i]), cell.Addr().Interface())
				}
			}
			return err
		})
	}
	return rows
}

// unguarded takes the apostrophe off the formulas that the tables have. Any other is a change.
func unguarded(cell string) string {
	if slices.Contains([]string{"'=1+1", "''=1", "'- item", "'=sum"}, cell) {
		return cell[1:]
	}
	return cell
}

func TestRandomRecordsKeepEveryFieldBetweenEachPairOfFormats(t *testing.T) {
	formats := []string{"jsonl", "csv", "parquet"}
	for seed := range uint64(30) {
		table, dir := newRandomTable(rand.New(rand.NewPCG(seed, 1210))), t.TempDir()
		for _, from := range formats {
			input := filepath.Join(dir, "in."+from)
			table.write(t, input)
			types, value := table.types, jsonOf
			if from == "csv" { // all its cells are text
				types, value = slices.Repeat([]reflect.Type{reflect.TypeFor[string]()}, len(types)), textOf
			}
			for _, to := range formats {
				opts := enqueue.LabelOptions{OutputDir: filepath.Join(dir, from+"-"+to), Format: to}
				testenv.Must(testenv.Must(enqueue.NewLabelJob(t.Context(), []string{input}, opts)).Run(t.Context()))
				got := table.read(t, filepath.Join(opts.OutputDir, "in."+to), types)
				if len(got) != len(table.rows) {
					t.Fatalf("seed %d, %s as %s: %d records give %d", seed, from, to, len(table.rows), len(got))
				}
				for i, row := range table.rows {
					for k, want := range row {
						if value(got[i][k]) != value(want) {
							t.Fatalf("seed %d, %s as %s: %q of record %d is %q, want %q", seed, from, to, table.names[k], i, value(got[i][k]), value(want))
						}
					}
				}
			}
		}
	}
}
