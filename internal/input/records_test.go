package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/snakeq/snakeq/internal/base/field"
)

// These tests keep the rule that one record gives one row, and keeps its fields.

// otherValue draws valid JSON, with many of the values that look like parts of a grid.
func otherValue(t *rapid.T, depth int) string {
	scalars := []string{
		"0", "1", "-7", "0.5", "1e3", "true", "false", "null", `""`, `"x"`, `"01"`, `"..#"`, `"a\"\\"`, `"// no comment # at all"`, `"é\u2028"`,
		`"00\n01"`, `"[[0,0],[1"`, `"]] [[0,1],[1,0]] Output: 9"`, `"f(g(1), [2"`, `"{\"grid\":[[1,1],[1,1]]}"`, `"<b>[[0,0],[0,0]]</b>"`,
		`"` + strings.Repeat("[", 70) + `1"`, "[]", "{}", "[0,0]", "[0,1,0]", "[[0,0],[0,1]]", "[[1,1,0],[0,0,0]]", "[[5,6],[7]]", `["00","01"]`,
	}
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth == 0 || kind < 2 {
		return rapid.SampledFrom(scalars).Draw(t, "value")
	}
	var parts []string
	for range rapid.IntRange(1, 4).Draw(t, "length") {
		key := ""
		if kind == 3 {
			key = rapid.SampledFrom([]string{`"step":`, `"grid":`, `"maze":`, `"id":`, `"expected":`, `"":`}).Draw(t, "key")
		}
		parts = append(parts, key+otherValue(t, depth-1))
	}
	if kind == 3 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// recordWithGrid returns its JSON, and its fields as fieldsOf writes them.
func recordWithGrid(t *rapid.T) (text, fields string) {
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"trace", "note", "maze", "Map", "output", "answer", "a b", "cases"}), 0, 5).Draw(t, "names")
	names = slices.Insert(names, rapid.IntRange(0, len(names)).Draw(t, "place"), "grid")
	var members, pairs []string
	for _, name := range names {
		value := grids.Replace("$A")
		if name != "grid" {
			value = otherValue(t, 3)
		}
		members, pairs = append(members, strconv.Quote(name)+":"+value), append(pairs, name+"="+value)
	}
	return "{" + strings.Join(members, ",") + "}", strings.Join(pairs, " ")
}

func TestAnyValidRecordWithOneGridGivesOneRowAndKeepsItsFields(t *testing.T) {
	indented := func(text, indent string) string {
		var out bytes.Buffer
		must(0, json.Indent(&out, []byte(text), "", indent))
		return out.String()
	}
	rapid.Check(t, func(t *rapid.T) {
		var records, want []string
		for range 20 {
			text, fields := recordWithGrid(t)
			records, want = append(records, text), append(want, fields)
		}
		check := func(name, text string, want []string) {
			for _, opts := range []Options{{KeepFields: "*", KeepGrid: true}, {}} {
				got := readNamed(name, text, opts)
				if len(got) != len(want) {
					t.Fatalf("%s gives %d rows for %d records", text, len(got), len(want))
				}
				for i, rec := range got {
					if rec.Expected = nil; describe(rec) != a {
						t.Fatalf("%s gives %s", want[i], describe(rec))
					}
				}
				if opts.KeepGrid && !slices.Equal(fieldsOf(got), want) {
					t.Fatalf("%s\n has %q", text, fieldsOf(got))
				}
			}
		}
		list := "[" + strings.Join(records, ",") + "]"
		check("a.jsonl", strings.Join(records, "\n"), want)
		check("a.json", list, want)
		check("a.json", indented(list, "  "), want)
		check("a.json", indented(`{"cases":`+list+"}", ""), want)
		for i, text := range records {
			check("a.json", text, want[i:i+1])
		}
	})
}

func TestARecordWithSeveralMatricesIsOneInvalidRecord(t *testing.T) {
	const several = "!several matrices"
	for _, record := range []string{
		`{"puzzle":$A,"solution":$B}`, `{"maze":$A,"board":$B}`, `{"pair":[$A,$B]}`, `{"steps":[{"grid":$A},{"grid":$B}]}`,
		`{"input":{"grid":$A},"target":{"grid":$B}}`, `{"maze":$A,"solved":{"grid":$B}}`, `{"puzzle":$A,"path":[[0,0],[0,1],[0,2]]}`,
		`{"prompt":"As in $B, solve $A"}`, `{"prompt":"Solve:\n..#\n...","start":[[0,0],[0,1]]}`,
		`{"messages":[{"content":"$B"},{"content":"7"},{"content":"$A"}]}`,
	} {
		for name, text := range map[string]string{"a.jsonl": record + "\n" + record, "a.json": "[" + record + "," + record + "]", "a.txt": record + "\n" + record} {
			records := readNamed(name, text, Options{KeepFields: "*", KeepGrid: true})
			expect(t, text, records, several, several)
			if got := string(field.Object("", records[0].Fields).JSON); got != grids.Replace(record) {
				t.Errorf("%s has the fields %s", record, got)
			}
		}
	}
	expect(t, "alone in JSON Lines", readNamed("a.jsonl", `{"puzzle":$A,"solution":$B}`, Options{}), several)
	check(t, [][]string{
		{`{"n":1,"puzzle":$A,"solution":$B}`, several}, {"name,puzzle,solution\nx,\"$A\",\"$B\"", several},
		{"const c = {id: 1, puzzle: $A, solution: $B}", several}, {`{"levels":{"a":{"grid":$A},"b":{"grid":$B}},"v":1}`, several},
		// One grid in two forms is no choice, and nor is a list that is no matrix.
		{`{"n":1,"drawn":"..#\n...","cells":$A}`, a}, {"name,drawn,cells\nx,\"..#\n...\",\"$A\"", a},
		{`{"n":1,"trace":[[0,0],{"step":1}],"puzzle":$A}`, a}, {`{"messages":[{"content":"Solve $A"},{"content":"2"}]}`, a},
	})
	checkWith(t, Options{Key: "puzzle"}, [][]string{
		{`{"solution":$B,"puzzle":$A}` + "\n" + `{"puzzle":$B,"solution":$A}`, a, b}, {"solution,puzzle\n\"$B\",\"$A\"", a},
		{`{"n":1,"puzzle":[$A,$B]}` + "\n" + `{"puzzle":[{"grid":$B,"start":[[0,0],[0,1]]},{"grid":$A}]}`, a, b, b, a},
	})
	expect(t, "a list", readNamed("a.jsonl", `{"pair":[$A,$B]}`+"\n$A", Options{}), "!name that list with --key", a)
}

func TestTheNamesOfAMapBecomeIDs(t *testing.T) {
	check(t, [][]string{
		{`{"x":{"grid":$A},"y":{"maze":$B},"z":$A}`, a + " id=x", b + " id=y", a + " id=z"},
		{`{"x":"..#\n...","y":"..\n#.\n.."}`, a + " id=x", b + " id=y"},
		{`{"x":$A,"y":null,"z":[[0,2],[0,0]]}`, a + " id=x", "!no grid id=y", "!nor a wall id=z"},
		{`{"start":[[0,0],[0,1]],"v":1,"x":{"grid":$A},"y":{"n":1},"z":{"grid":$B}}`, a + " id=x", "!no grid id=y", b + " id=z"},
		{"cases = {'x': $A, 'y': $B}\nprint(cases)", a + " id=x", b + " id=y"},
	})
	got := fieldsOf(readNamed("a.json", `{"v":1,"x":{"grid":$A},"y":{"id":7,"grid":$B},"z":{"id":"z","grid":$B}}`, withFields()))
	if want := []string{`id="x" grid=* v=1`, `key="y" id=7 grid=* v=1`, `id="z" grid=* v=1`}; !slices.Equal(got, want) {
		t.Errorf("the fields are %q", got)
	}
}

func TestJSONByColumnsIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"id":{"0":"p","1":"q"},"grid":{"0":$A,"1":$B}}`, `{"tier":{"0":1,"1":2},"puzzle":{"0":$A,"1":$B}}`,
		`{"id":["p","q"],"grid":[$A,$B]}`, `{"puzzles":[$A,$B],"solutions":[$B,$A]}`, `{"grid":[$A,$B],"tags":[["a"],{"b":1}]}`,
		`{"columns":["a","b","grid"],"index":[0,1],"data":[["p",1,$A],["q",2,$B]]}`,
	} {
		expect(t, text, readNamed("a.json", text, Options{}), "!orient")
	}
}

func TestCoordinatesAreNotAnswered(t *testing.T) {
	check(t, [][]string{
		{"It starts at [(0,0),(0,1)].\n\n..#\n...", a}, {"..#\n...\n\nStart: ((0, 0), (0, 1))", a},
		{"From [[0,0],[0,1]] to [[1,1],[1,2]]:\n\n0 0 1\n0 0 0", a}, {`{"prompt":"It starts at [[0, 0], [0, 1]]. Solve:\n..#\n..."}`, a},
		{"In this grid it starts at [(0,0),(0,1)], and ends at [(1,1),(1,2)]. Solve $A.", a},
		{"for dr, dc in [(0, 1), (1, 0)]:\n    solve($A)", a}, {"It starts at [(0,0),(0,1)].\n\noox\nooo", "!may be coordinates"},
		{"start = [[0,0],[0,1]]\n\n..#\n...", "!--input-format table"}, {"grid = $B\n\n..#\n...", b},
		{"Case #1: [[0,0],[0,1]]\nthe grid [(0,0),(1,0)]", "00/01", "00/10"}, {"########\n########\nfirst = $A", a},
	})
	checkWith(t, Options{Format: "table"}, [][]string{{"start = [[0,0],[0,1]]\n\n..#\n...", a}})
	checkWith(t, Options{Key: "cells"}, [][]string{{"cells = $B\n\n..#\n...", b}})
}

func TestAnObjectWithoutAGridKeepsOnlyItsName(t *testing.T) {
	for _, text := range []string{`{"id":"secret","key":"secret"}`, "{\n  \"a\": {\"key\": \"secret\\nsecret\"},\n  \"ports\": [1, 2]\n}\n"} {
		records := readNamed("keys/kaggle.json", text, withFields())
		expect(t, text, records, "!kaggle.json: ")
		if got := fmt.Sprint(describe(records[0]), fieldsOf(records)); strings.Contains(got, "secret") {
			t.Errorf("%s gives %s", text, got)
		}
	}
	for text, want := range map[string]string{`{"id":1,"grid":null}`: "id=1 grid=*", `{"id":1}` + "\n$A": "id=1", `{"id":1,"a":[[2,2],[2,2]]}`: "id=1 a=*"} {
		if got := fieldsOf(readNamed("a.json", text, withFields()))[0]; got != want {
			t.Errorf("%s has the fields %s", text, got)
		}
	}
}

func TestCellsOfCSVStayAsTheyAre(t *testing.T) {
	for text, want := range map[string]string{
		"grid,note,more\n\"$A\",  a ,\" b\"":              `grid=* note="  a " more=" b"`,
		"grid, note\n\"$A\", a":                           `grid=* note="a"`,
		"note,grid\na, \"$A\"":                            `note="a" grid=*`,
		"grid,'=x\r\n\"$A\",\"a\r\nb\nc\"\r\n":            `grid=* =x="a\u000d\nb\nc"`,
		"id,grid,note\n1,\"[[0,0]]\",a,b,\"c,d\"":         `id="1" grid="[[0,0]]" note="a" extra_cells=["b","c,d"]`,
		"id,grid,note\n1,\"[[0,0]]\"":                     `id="1" grid="[[0,0]]"`,
		"id,grid,note,more\n1,\"[[0,0]]\",5\" wide,after": `id="1" grid="[[0,0]]" note="5\" wide" more="after"`,
	} {
		if got := fieldsOf(readNamed("a.csv", text, withFields())); !slices.Equal(got, []string{want}) {
			t.Errorf("%q has the fields %q", text, got)
		}
	}
}

func TestTheArraysOfAnNPZAreFields(t *testing.T) {
	array := func(name, kind, shape, data string) packed {
		return packed{name + ".npy", append(npyHeader(kind, "False", shape), data...)}
	}
	stack := func(name string) packed { return array(name, "|u1", "2, 2, 2", "\x00\x01\x00\x00\x00\x00\x01\x00") }
	read := func(opts Options, arrays ...packed) []Record { return readBytes(t, zipped(arrays...), opts) }
	records := read(withFields(),
		array("id", "<U1", "2,", "p\x00\x00\x00\xe9\x00\x00\x00"), stack("mask"), stack("maze"), array("expected", ">i2", "2, 1", "\x00\x07\xff\xff"),
		array("reward", "<f4", "2,", "\x00\x00\x80\x3f\x00\x00\xc0\x7f"), array("split", "|S5", "", "test\x00"), array("notes", "|O", "2,", ""))
	expect(t, "a table", records, "01/00 id=p want=7", "00/10 id=é want=-1")
	got := fieldsOf(records)
	if want := `maze=* id="é" mask=[[0,0],[1,0]] expected=-1 reward=NaN split="test" notes=is an array of objects`; !strings.HasPrefix(got[1], want) ||
		!strings.Contains(got[0], "reward=1.0 ") {
		t.Errorf("the fields are %q", got)
	}
	expect(t, "two stacks", read(Options{}, stack("x"), stack("y")), "!--key")
	expect(t, "one of them", read(Options{Key: "y"}, stack("x"), stack("y")), "01/00", "00/10")
	expect(t, "without names", read(Options{}, stack("arr_0"), stack("arr_1")), "01/00", "00/10", "01/00", "00/10")
	expect(t, "too few answers", read(Options{}, stack("grid"), array("expected", "|u1", "1,", "\x07")), "!no value for each")
	expect(t, "cut short", read(Options{}, stack("grid"), array("id", "|u1", "2,", "\x07")), "01/00 id=7", "!cannot be read to its end")
}

func TestFieldsCanBeChosenFromAWideParquetFile(t *testing.T) {
	columns := []reflect.StructField{{Name: "Grid", Type: reflect.TypeFor[string]()}}
	for i := range 1100 {
		columns = append(columns, reflect.StructField{Name: fmt.Sprint("C", i), Type: reflect.TypeFor[int64]()})
	}
	row := reflect.New(reflect.StructOf(columns))
	row.Elem().Field(0).SetString("001\n000")
	var out bytes.Buffer
	w := parquet.NewWriter(&out)
	must(0, errors.Join(w.Write(row.Interface()), w.Close()))
	expect(t, "all", readBytes(t, out.Bytes(), withFields()), "!--fields")
	if got := fieldsOf(readBytes(t, out.Bytes(), Options{KeepFields: "c1099"})); !slices.Equal(got, []string{"C1099=0"}) {
		t.Errorf("the fields are %q", got)
	}
}
