package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/base/field"
)

func withFields() Options { return Options{KeepFields: "*"} }

// fieldsOf writes each record's fields as name=value, with * for the grid.
func fieldsOf(records []Record) (all []string) {
	for _, rec := range records {
		var pairs []string
		for _, f := range rec.Fields {
			pairs = append(pairs, f.Name+"="+strings.ReplaceAll(string(f.JSON), "\x00", "*")+f.Fault)
		}
		all = append(all, strings.Join(pairs, " "))
	}
	return all
}

func TestFieldsAreKept(t *testing.T) {
	for _, c := range [][]string{
		{`{"n": 1.50, "grid": $A, "tags": [ "a b" ,` + "\n" + ` {"x": null} ], "big": 1e999}`, `n=1.50 grid=* tags=["a b",{"x":null}] big=1e999`},
		{`{"walls":[[0,2],[1,1]],"maze":$A,"grid":["00","00"]}`, `walls=[[0,2],[1,1]] maze=[[0,0,1],[0,0,0]] grid=*`},
		{`{"input":{"k":2,"board":"..#\n..."},"output":2}`, `input={"k":2,"board":*} output=2`},
		{`{"prompt":"Solve\n..#\n..."}`, `prompt="Solve\n..#\n..."`},
		{`{"set":"s","cases":[{"id":1,"grid":$A},{"id":2,"grid":$B}],"v":1}`, `id=1 grid=* set="s" v=1`, `id=2 grid=* set="s" v=1`},
		{`{"grids":[$A,$B],"by":"me"}`, `by="me"`, `by="me"`},
		{`{"id":5}` + "\n$A\n" + `{"grid":[[0,2],[0,0]],"x":1}`, "id=5", "", "grid=* x=1"},
		{`{'ok': True, 'at': (1, 2,), 'no': None, 'x': nan, 'f': g(1), 'grid': $A}`, `ok=true at=[1,2] no=null x=NaN f="g" grid=*`},
		{"id,maze,note\n007,\"$A\",'=1+1\n8,\"$B\",\"a\nb\"", `id="007" maze=* note="=1+1"`, `id="8" maze=* note="a\nb"`},
		{"input,output\n\"$A\",2", `input="[[0,0,1],[0,0,0]]" output="2"`},
	} {
		text := grids.Replace(c[0])
		if got := fieldsOf(readBytes(t, []byte(text), withFields())); !slices.Equal(got, c[1:]) {
			t.Errorf("%s\n got %q\nwant %q", text, got, c[1:])
		}
	}
}

func TestFieldsThatSpanBlocks(t *testing.T) {
	var text strings.Builder
	var want []string
	for i := range 60 {
		note := strings.Repeat("n", i*i*500)
		fmt.Fprintf(&text, grids.Replace(`{"a":{"note":"%s","grid":$A},"list":[%d,"%[1]s"]}`)+"\n", note, i)
		want = append(want, fmt.Sprintf(`a={"note":"%s","grid":*} list=[%d,"%[1]s"]`, note, i))
	}
	fmt.Fprintf(&text, grids.Replace(`{"long":[%s0],"grid":$A,"after":1}`), strings.Repeat(`"`+strings.Repeat("x", 1<<20)+`",`, 17))
	want = append(want, "long="+field.TooLong+" grid=* after=1")
	if got := fieldsOf(readBytes(t, []byte(text.String()), withFields())); !slices.Equal(got, want) {
		t.Errorf("%d records, of which the last has %.200q", len(got), got[len(got)-1])
	}
}

func TestFieldsAroundALongListGoToEachRecord(t *testing.T) {
	const count = 30_000
	cases := "[" + strings.Repeat(`{"id":1,"grid":$A},`, count-1) + `{"id":1,"grid":$A}]`
	for text, want := range map[string][]string{
		`{"cases":%}`: {"id=1 grid=*"},
		`{"info":{},"split":"x","cases":%,"ID":"set"}`: {`id=1 grid=* info={} split="x" outer_ID="set"`},
		`{"data":{"a":1,"cases":%,"b":2},"c":3}`:       {"id=1 grid=* a=1 b=2 c=3"},
		`{"train":%,"test":%,"v":1}`:                   {`id=1 grid=* v=1 key="train"`, `id=1 grid=* v=1 key="test"`},
	} {
		records := readNamed("a.json", strings.ReplaceAll(text, "%", cases), withFields())
		if got := slices.Compact(fieldsOf(records)); !slices.Equal(got, want) || len(records) != count*len(want) {
			t.Errorf("%s gives %d records, with the fields %.80q", text, len(records), got)
		}
	}
	got := slices.Compact(fieldsOf(readNamed("a.json", `{"few":[{"grid":$B}],"many":`+cases+"}", withFields())))
	if want := []string{`grid=* key="few"`, `id=1 grid=* key="many"`}; !slices.Equal(got, want) {
		t.Errorf("a short list before a long one gives the fields %.80q", got)
	}
}

func TestALongListThatTurnsOutToBeAFieldIsTakenBack(t *testing.T) {
	steps := "[" + strings.Repeat("$B,", 30_000) + "$B]"
	for text, want := range map[string][]string{
		`{"steps":%,"grid":$A}`:                     {a},
		`{"id":1,"steps":%}` + "\n" + `{"grid":$A}`: {"!several matrices", a},
	} {
		text = strings.ReplaceAll(text, "%", steps)
		expect(t, text, readNamed("", text, withFields()), want...)
		// Without fields to wait for, its rows have gone out, and an error must say so.
		saysSo := func(rec Record) bool {
			return rec.Err != nil && strings.Contains(rec.Err.Error(), "have had their rows")
		}
		if !slices.ContainsFunc(readNamed("", text, Options{}), saysSo) {
			t.Errorf("%.40s gives wrong rows without an error", text)
		}
	}
}
