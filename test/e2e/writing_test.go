//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

const mixedCases = `{"id":"open","grid":[[0,0],[0,0]],"expected":1}
{"id":"shaft","grid":` + shaft + `,"expected":5}
{"id":"shut","grid":[[0,0,1],[1,1,1],[1,0,0]]}
{"id":"again","grid":` + shaft + `}
{"id":"bad","grid":[[0]]}
`

// prints checks the exit status and all of stdout.
func (s shell) prints(status int, args, want string) {
	s.t.Helper()
	if got := s.run(status, strings.Fields(args)...).Out.String(); got != want {
		s.t.Errorf("%s printed\n%s\nwant\n%s", args, got, want)
	}
}

func (s shell) read(name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(s.dir, name))))
}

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
		if got := s.status(batch); got.Mismatched != 1 || got.Uncompared != 0 {
			t.Errorf("the status is %+v", got)
		}
	}
	for _, wrong := range []string{"--fields nope", "--fields verdict", "--fields id,id", "--only correct", "--rotations 4:2", "--stats --fields id", "-o x.txt", "-o x.parquet.gz"} {
		s.prints(2, "run c.jsonl "+wrong, "")
	}
	s.fails(2, "status --format parquet", "only run, results")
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

func TestCheck(t *testing.T) {
	s := newShell(t)
	s.write("c.jsonl", mixedCases)
	s.write("model.jsonl", `{"id":"shut","moves":-1}
{"id":"shaft","path":"d, d"}
not json
{"id":"again","path":"v d d d h d r","moves":7}
{"id":"stranger","moves":1}`)
	const args = "check c.jsonl --answers model.jsonl --fields id,verdict,reason --format csv"
	s.prints(1, args, "id,verdict,reason\nopen,unanswered,there is no claim\n"+
		`shaft,illegal_move,"move 2 (D) meets the wall at (2,1)"`+"\nshut,correct,\nagain,correct,\nbad,,\n")
	s.fails(1, args, "2 of 5 correct (40.0%)", "1 not judged", "answers: line 3", `"stranger" is unknown`)
	s.fed(strings.NewReader("VHD\n9\nR\nVD\n")).prints(1, "check c.jsonl --answers - --fields verdict --format csv --only solved,no_route",
		"verdict\nnot_shortest\nwrong_answer\nillegal_move\noff_target\n")
	contains(t, s.run(1, "check", "c.jsonl", "--answers", "model.jsonl", "--stats").Out.String(), `"unanswered":1,"illegal_move":1,`, `"correct":2,`)

	s.run(0, "gen", "-n", "50", "--size", "5:12", "--with-answers", "-o", "g.csv")
	for _, ending := range outputs {
		s.run(0, "run", "g.csv", "--paths", "-o", "a"+ending)
		s.fails(0, "check g.csv --answers a"+ending, "50 of 50 correct (100.0%)")
		s.run(0, "label", "g.csv", "--paths", "-o", "l"+ending)
		s.fails(0, "check l"+ending, "50 of 50 correct")
	}
	s.run(0, "run", abs(t, "../../examples"), "-o", "some-ids.jsonl")
	s.fails(0, "check --answers some-ids.jsonl "+abs(t, "../../examples"), "6 of 6 correct")
	s.fails(1, "check g.csv", "50 unanswered")
	s.fails(2, "check g.csv --answers missing.txt", "--answers")
}

func TestGenBuildsHardCases(t *testing.T) {
	s := newShell(t)
	var bfs oracle.BFS
	s.run(0, "gen", "-n", "400", "--size", "2:30", "--rotations", "3:9", "--with-answers", "-o", "hard.parquet")
	s.run(0, "gen", "-n", "400", "--size", "2:9x10:30", "--walls", "0.5", "--solvable", "--with-answers", "-o", "dense.jsonl.gz")
	for name, want := range map[string]string{"hard.parquet": "map[4:true 6:true 8:true]", "dense.jsonl.gz": "map[0:true 2:true"} {
		rotations, grids, sizes := map[int]bool{}, map[string]bool{}, map[int]bool{}
		for rec := range testenv.Must(gridfile.Open([]string{filepath.Join(s.dir, name)}, gridfile.Options{})).All() {
			g := rec.Grid
			if moves := bfs.Moves(oracle.Unpack(g)); moves < 0 || moves != *rec.Expected || rec.ID != fmt.Sprint("seed1-", rec.Index) {
				t.Fatalf("%s has %+v, whose answer is %d", name, rec, moves)
			}
			rotations[*rec.Expected-(g.Rows()+g.Cols()-3)], grids[string(g.PBM())], sizes[g.Cols()] = true, true, true
		}
		if !strings.HasPrefix(fmt.Sprint(rotations), want) || len(grids) < 395 || len(sizes) < 20 {
			t.Errorf("%s has %d different grids of %d widths, with the rotations %v", name, len(grids), len(sizes), rotations)
		}
	}
	s.fails(2, "gen --size 10 --rotations 7:", "no 10x10 grid needs more than 6")
	s.fails(2, "gen --rotations 3:3", "even")
	s.fails(2, "gen --size 5:9 -o g.npy", "one size")
	s.fails(2, "gen --with-answers -o g.pbm", "only grids")
	s.fails(2, "gen -o g.png", "cannot write .png")
	s.hasOnly("dense.jsonl.gz", "hard.parquet")
}

func TestGenFollowsTheEndingAndKeepsItsSeeds(t *testing.T) {
	s := newShell(t)
	for _, flags := range []string{"-n 30 --size 9x17 --seed 5 --walls 0.2", "-n 5 --maze --size 40"} {
		args := strings.Fields("gen " + flags)
		want := s.released(testenv.FirstRelease).run(0, args...).Out.String()
		s.prints(0, "gen "+flags, want)
		answers := s.answers(s.write("g.json", want))
		for ending, magic := range map[string]string{".npy": "\x93NUMPY", ".jsonl.gz": "\x1f\x8b", ".pbm.zst": "\x28\xb5", ".csv": "grid\n", ".parquet": "PAR1", ".txt": "[["} {
			s.run(0, append(args, "-o", "g"+ending)...)
			if !strings.HasPrefix(s.read("g"+ending), magic) || s.answers("g"+ending) != answers {
				t.Errorf("g%s begins with %.8q, or has other grids", ending, s.read("g"+ending))
			}
		}
	}
}

func TestShowPicksAGridAndDrawsAClaim(t *testing.T) {
	s := newShell(t)
	testenv.Check(t, os.Mkdir(filepath.Join(s.dir, "d"), 0o700))
	s.write("d/a.json", shaft)
	s.write("d/c.jsonl", mixedCases)
	for _, args := range []string{"d --id again", "d --source d/c.jsonl --index 3", "d/c.jsonl --index 3", "d --index 4"} {
		contains(t, s.fails(0, "show "+args).Out.String(), "d/c.jsonl #3 (id again)")
	}
	contains(t, s.fails(1, "show d --route d,d").Out.String(), "• · ██\n· ✗███\n", "illegal_move: move 2 (D) meets the wall at (2,1)")
	contains(t, s.fails(0, "show d --route vdddhdr").Out.String(), "5x3, correct")
	s.fails(1, "show d --route RRR -o r.svg", "illegal_move")
	contains(t, s.read("r.svg"), "#ff6e00")
	s.fails(2, "show d --id nobody", `has the id "nobody"`)
	s.fails(2, "show d --route 7", "--route")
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

// Each block of commands is run in one folder, and must print the text in the block after it.
func TestRecipesRunAsWritten(t *testing.T) {
	s := newShell(t)
	testenv.Check(t, os.Symlink(s.binary, filepath.Join(s.dir, "snakeq")))
	testenv.Check(t, os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS("../../examples")))
	page := string(testenv.Must(os.ReadFile("../../docs/recipes.md")))
	testenv.Check(t, os.WriteFile(s.path("duckdb"), []byte("#!/bin/sh\nexec "+binaries.DuckDB(t)+` "$4"`), 0o700))
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)```.*?```text\n(.*?)```").FindAllStringSubmatch(page, -1)
	for _, recipe := range recipes {
		cmd := testenv.Command(testenv.Need(t, "sh"), "-c", recipe[1])
		cmd.Dir, cmd.Env = s.dir, s.with("PATH="+s.dir+":"+os.Getenv("PATH")).env
		p := testenv.Start(t, cmd)
		p.Status() // a verdict may make it 1
		if p.Out.String() != recipe[2] || strings.Contains(p.Err.String(), "snakeq:") {
			t.Errorf("%sprinted\n%s%s", recipe[1], p.Out.String(), p.Err.String())
		}
	}
	if len(recipes) != 4 {
		t.Errorf("the page has %d recipes", len(recipes))
	}
}
