//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

const mixedCases = `{"id":"open","grid":[[0,0],[0,0]],"expected":1}
{"id":"shaft","grid":` + shaft + `,"expected":5}
{"id":"shut","grid":[[0,0,1],[1,1,1],[1,0,0]]}
{"id":"again","grid":` + shaft + `}
{"id":"bad","grid":[[0]]}
`

func TestFiltersAndStats(t *testing.T) {
	s, _ := withRedis(t)
	s.write("c.jsonl", mixedCases)
	s.worker("--data-root", ".")
	s.run(1, "enqueue", "--batch", "value", "--no-cache", "c.jsonl")
	s.run(0, "enqueue", "--batch", "shared", "--no-cache", "--shared", "c.jsonl")
	for _, command := range []string{"run --redis= --no-cache c.jsonl", "results --wait value", "results --wait shared"} {
		s.prints(1, command+" --fields rotations,id --only no_route,mismatch", `{"rotations":2,"id":"shaft"}`+"\n"+`{"id":"shut"}`+"\n")
		s.prints(1, command+" --fields id --format csv --unique", "id\nopen\nshaft\nshut\nbad\n")
		s.prints(1, command+" --fields id --format csv --rotations :1", "id\nopen\n")
		s.prints(1, command+" --fields moves --format csv --rotations 2: --unique", "moves\n7\n")
		s.prints(1, command+" --fields moves --only invalid", "{}\n")
		s.prints(1, command+" --stats",
			`{"grids":5,"solved":3,"no_route":1,"start_blocked":0,"target_blocked":0,"invalid":1,"cached":0,"mismatched":1,"rotations":{"0":1,"2":2}}`+"\n")
	}
	for _, batch := range []string{"value", "shared"} {
		if got := s.status(batch); got.Mismatched != 1 {
			t.Errorf("the status is %+v", got)
		}
	}
	s.hasOnly("c.jsonl")
}

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	s, _ := withRedis(t)
	s.write("c.jsonl", mixedCases)
	s.write("old.csv", "old")
	testenv.Check(t, os.Symlink("c.jsonl", filepath.Join(s.dir, "link.jsonl")))
	for _, args := range []string{"run c.jsonl -o ./c.jsonl", "label c.jsonl -o link.jsonl", "run . -o old.csv", "check c.jsonl --answers old.csv -o old.csv"} {
		s.fails(2, args, "it is an input")
	}
	s.fed(testenv.Must(os.Open(filepath.Join(s.dir, "c.jsonl")))).fails(2, "label - -o c.jsonl", "it is an input")
	s.fails(2, "run c.jsonl -o nowhere/a.csv", "cannot write nowhere/a.csv")
	if _, err := os.Stat("/dev/full"); err == nil {
		s.fails(3, "label c.jsonl -o /dev/full --format jsonl", "no space left")
	}

	s.run(1, "enqueue", "--batch", "b", "c.jsonl")
	s.fails(3, "results b -o old.csv", "old.csv is not written")
	r, w := pipe(t)
	p := s.fed(r).start("label", "--redis=", "-", "-o", "new.jsonl")
	fmt.Fprintln(w, shaft)
	testenv.Eventually(t, "the file has begun", func() bool { return len(testenv.Must(filepath.Glob(s.dir+"/.snakeq-*"))) > 0 })
	p.Signal(os.Interrupt)
	p.Expect(130)
	s.hasOnly("c.jsonl", "link.jsonl", "old.csv")
	if s.read("c.jsonl") != mixedCases || s.read("old.csv") != "old" {
		t.Error("a file has changed")
	}

	s.prints(1, "run c.jsonl --fields id --only solved -o old.csv", "")
	s.run(1, "run", "c.jsonl", "--fields", "id", "--only", "no_route", "-o", "x.txt", "--format", "jsonl")
	if got := s.read("old.csv") + s.read("x.txt"); got != "id\nopen\nshaft\nagain\n"+`{"id":"shut"}`+"\n" {
		t.Errorf("the files have\n%s", got)
	}
}

func TestDrainedRowsAreKeptWhenTheRestIsMissing(t *testing.T) {
	s, _ := withRedis(t)
	d := testenv.NewDataset(t, "g.jsonl", 20_000, 8, 1)
	s.worker()
	s.halfway(d)
	s.until("b", "has rows", func(got status) bool { return got.Done > 0 && got.Done == got.Total })
	s.fails(3, "results b --drain -o rows.jsonl", "kept in rows.jsonl.partial")
	s.hasOnly("rows.jsonl.partial")
	if got := testenv.Decode[testenv.Row](t, strings.NewReader(s.read("rows.jsonl.partial"))); len(got) == 0 || !d.IsRight(got[len(got)-1]) {
		t.Errorf("%d rows are kept", len(got))
	}
}

func TestGetTakesShortHashesAndLinesOfThem(t *testing.T) {
	s, r := withRedis(t)
	s.run(0, "run", s.write("g.json", shaft))
	row := `{"hash":"` + shaftHash + `","rows":5,"cols":3,"outcome":"solved","moves":7,"cached":true}` + "\n"
	s.prints(0, "get "+shaftHash[:12]+" "+strings.ToUpper(shaftHash[:20]), row+row)
	s.fed(strings.NewReader("\n"+shaftHash+"  g.pbm\r\nnonsense\n\""+shaftHash[:12]+"\"\nabcdefabcdef")).prints(1, "get -",
		row+`{"outcome":"invalid","cached":false,"error":"line 3: \"nonsense\" is not 12 to 64 hex digits"}`+"\n"+
			row+`{"outcome":"not_cached","cached":false,"error":"no hash in the cache begins with abcdefabcdef"}`+"\n")
	contains(t, s.fed(strings.NewReader(shaft)).run(0, "get", "-").Out.String(), `"source":"-"`)
	contains(t, s.fed(strings.NewReader(strings.Repeat(strings.Repeat("0", 64)+"\n", 2))).run(1, "get", "-").Out.String(), `"rows":2,"cols":64`)

	in, w := pipe(t)
	p := s.fed(in).start("get", "-")
	fmt.Fprintln(w, shaftHash)
	testenv.Eventually(t, "the row comes while stdin is open", func() bool { return p.Out.String() == row })

	testenv.Check(t, r.Client.Set(t.Context(), "snakeq:v1:grid:"+shaftHash[:12]+strings.Repeat("0", 52), "solved 1 2 2", 0).Err())
	contains(t, s.run(1, "get", shaftHash[:12]).Out.String(), "2 hashes in the cache begin with")
}

func TestRmOfSeveralBatches(t *testing.T) {
	s, _ := withRedis(t)
	s.run(0, "run", s.write("g.json", shaft))
	for _, name := range []string{"a", "b", "cancelled", "waiting"} {
		s.run(0, "enqueue", "--batch", name, "g.json")
	}
	s.run(0, "cancel", "cancelled")
	s.fails(3, "rm a nobody b", "removed batch a", "removed batch b", "nobody")
	s.fails(2, "rm --finished waiting", "not both")
	s.fails(0, "rm --finished", "2 removed, 1 left")
	if left := testenv.Decode[status](t, stdout(s.run(0, "status"))); len(left) != 1 || left[0].Batch != "waiting" {
		t.Errorf("left are %+v", left)
	}
}
