//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"image/png"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// causes gives the words that the error of each bad sample must have.
var causes = map[string]string{
	"bad-ragged.json": "row 4 has 5 cells, row 1 has 6", "bad-value.csv": `line 3: row 3, cell 5 holds "2"`,
	"bad-cut-short.json": "ends inside a grid", "bad-cut-short.pbm": "ends inside a grid", "bad-empty.json": "holds no grid",
	"bad-one-cell.json": "smaller than 2x2", "bad-elided.txt": "left out", "bad-huge-header.pbm": "over the size limit",
	"bad-short.map": "header says 4 rows, found 2", "bad-middle-line.jsonl": "line 2: the line ends inside a grid",
}

func TestSampleFiles(t *testing.T) { checkExpected(newShell(t), "../../grid/gridfile/testdata/inputs") }

// TestPublicData reads other people's datasets, which are not part of this repository.
func TestPublicData(t *testing.T) {
	dir := os.Getenv("PUBLIC_DATA")
	if dir == "" {
		t.Skip("skipped: PUBLIC_DATA names no folder of datasets with an expected.tsv")
	}
	checkExpected(newShell(t), dir)
}

func checkExpected(s shell, dir string) {
	t := s.t
	s.dir = abs(t, dir)
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	testenv.Check(t, err)
	want := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		f := strings.Split(line, "\t")
		if f[5] == "invalid" {
			f[7] = "named"
		}
		want[f[0]+" "+f[1]] = append(want[f[0]+" "+f[1]], strings.Join(f[2:], " "))
	}
	for args, lines := range want {
		p, wanted := s.start(strings.Fields("run "+args)...), strings.Join(lines, "\n")
		p.Expect(min(1, strings.Count(wanted, "invalid")))
		var got []string
		for _, r := range rows(t, p) {
			if cause := causes[r.Source]; r.Moves != nil {
				got = append(got, fmt.Sprint(r.Index, r.Rows, r.Cols, " ", r.Outcome, " ", *r.Moves, " ", r.Hash))
			} else if got = append(got, fmt.Sprint(r.Index, "   ", r.Outcome, "  named")); cause == "" || !strings.Contains(r.Error, cause) {
				t.Errorf("%s: the error %q does not say %q", args, r.Error, cause)
			}
		}
		if strings.Join(got, "\n") != wanted {
			t.Errorf("%s:\n got %q\nwant %q", args, got, lines)
		}
	}
}

func TestExamples(t *testing.T) {
	p := newShell(t).run(0, "run", abs(t, "../../examples"))
	contains(t, p.Err.String(), "6 grids: 5 solved, 1 no_route; 0 cached; 3 of 3 as expected")
}

func TestOutputFormats(t *testing.T) {
	s := newShell(t)
	s.write("g.jsonl", `{"id":7,"grid":`+shaft+`,"expected":7}`+"\n[[0,0]]\n")
	const cause = "line 2: a 1x2 grid is smaller than 2x2"
	for format, want := range map[string]string{
		"jsonl": `{"source":"g.jsonl","index":0,"id":"7","expected":7,"hash":"` + shaftHash + `","rows":5,"cols":3,"outcome":"solved","moves":7,"cached":false,"path":"VDDDHDR"}
{"source":"g.jsonl","index":1,"outcome":"invalid","cached":false,"error":"` + cause + `"}
`,
		"csv": `source,member,index,id,expected,hash,rows,cols,outcome,moves,cached,path,error
g.jsonl,,0,7,7,` + shaftHash + `,5,3,solved,7,false,VDDDHDR,
g.jsonl,,1,,,,,,invalid,,false,,` + cause + "\n",
		"table": `SOURCE   INDEX  ID  EXPECTED  HASH          ROWS  COLS  OUTCOME  MOVES  CACHED  PATH     ERROR
g.jsonl  0      7   7         ` + shaftHash[:12] + `  5     3     solved   7      false   VDDDHDR
g.jsonl  1                                              invalid         false            ` + cause + "\n",
	} {
		if got := s.run(1, "run", "g.jsonl", "--paths", "--format", format).Out.String(); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	s := newShell(t)
	name := s.write("=cmd|x\x1b[31m.json", `{"id":"@SUM(1,2)\u001b]0;x\u0007\n\u009b\u202e","grid":`+shaft+`,"expected":1}`)
	for _, format := range []string{"csv", "table", "jsonl"} {
		p := s.run(1, "run", name, "--format", format)
		lacks(t, p.Out.String()+p.Err.String(), "\x1b", "\a", "\u009b", "\u202e")
		switch contains(t, p.Err.String(), "1 mismatched", "is 7, expected 1"); format {
		case "csv":
			contains(t, p.Out.String(), "\n"+`"'=cmd|x\x1b[31m.json",,0,"'@SUM(1,2)\x1b]0;x\a\n\u009b\u202e",1,`)
		case "jsonl":
			if r := rows(t, p)[0]; r.Source != name || r.ID != "@SUM(1,2)\x1b]0;x\a\n\u009b\u202e" {
				t.Errorf("JSON changed the text: %+v", r)
			}
		}
	}
}

func TestSummaryHintsAndSkips(t *testing.T) {
	s := newShell(t)
	s.write("free-is-one.csv", "1,1\n1,1\n")
	s.write("README", "notes")
	s.fails(0, "run .", "1 start_blocked", "passed over 1 file", "--invert", "--crop")
	lacks(t, s.fails(0, "run . --invert", "1 solved").Err.String(), "hint")
}

func TestSettings(t *testing.T) {
	s := newShell(t)
	s.write("g.json", shaft)
	s.write("snakeq.yaml", "format: csv\npaths: true\nallow-host: [a, b]\n")
	contains(t, s.run(0, "run", "g.json").Out.String(), "source,member", "VDDDHDR")
	contains(t, s.with("SNAKEQ_FORMAT=table").run(0, "run", "g.json").Out.String(), "SOURCE")
	lacks(t, s.with("SNAKEQ_FORMAT=table").run(0, "run", "g.json", "--format=jsonl", "--paths=false").Out.String(), "SOURCE", "VDDDHDR")
	contains(t, s.run(0, "gen", "--size=2", "--format=pbm").Out.String(), "P4\n2 2\n")

	s.with("SNAKEQ_COLOUR=1").fails(0, "run g.json", "unknown variable", "SNAKEQ_COLOUR")
	s.with("SNAKEQ_CONCURRENCY=many").fails(2, "run g.json", "SNAKEQ_CONCURRENCY", `"many"`)
	s.fails(2, "run g.json --config "+s.write("a.yaml", "formt: csv"), "a.yaml", `unknown key "formt"`)
	s.fails(2, "run g.json --config "+s.write("b.yaml", "backlog: lots"), "backlog in b.yaml", `"lots"`)
	lacks(t, s.fails(2, "run g.json --config "+s.write("c.yaml", "password: *hunter2"), "c.yaml").Err.String(), "hunter2")
	for args, text := range map[string]string{
		"run": "usage", "run missing.json": "missing.json", "run g.json --config none.yaml": "none.yaml", "frobnicate": "unknown command",
		"run g.json --nope": "--nope", "run g.json --format xml": "--format", "run g.json --crop 1": "--crop", "run g.json --threshold 0": "--threshold",
		"enqueue g.json --batch ../x": "--batch", "enqueue g.json --batch=": "--batch", "enqueue g.json --batch-ttl 5": "--batch-ttl",
		"gen --size 1": "--size", "gen --walls 2": "--walls", "cache": "stats|clear", "get " + shaftHash[:11]: "no such file",
		"show g.json --index 1": "--index", "show g.json -o x.gif": "--output", "dashboard --listen 0.0.0.0:0": "SNAKEQ_PASSWORD",
	} {
		s.fails(2, args, text)
	}
}

func TestHelp(t *testing.T) {
	s := newShell(t)
	s.write("snakeq.yaml", "a: bad: file")
	contains(t, s.run(0, "help", "run").Out.String(), "snakeq run PATH")
	contains(t, s.run(0, "__complete", "en").Out.String(), "enqueue")
	s.fails(2, "status", "snakeq.yaml")
	contains(t, s.run(0, "--version").Out.String(), "snakeq version")
	contains(t, s.run(0, "completion", "bash").Out.String(), "complete")
	for _, command := range strings.Fields("--help run label check enqueue worker results status wait workers get cancel retry rm cache show gen dashboard health") {
		help := s.run(0, command, "--help").Out.String()
		contains(t, help, "Examples:\n  snakeq ", "\nRedis:\n")
		for line := range strings.Lines(help) {
			if len(line) > 80 {
				t.Errorf("the help of %s has the line %s", command, line)
			}
		}
	}
}

func TestUnreachableRedis(t *testing.T) {
	s := newShell(t)
	s.write("g.json", shaft)
	closed := testenv.FreeAddr(t)
	for _, args := range []string{"run g.json", "enqueue g.json", "worker", "results x", "status", "workers", "get g.json", "rm x", "cache stats", "dashboard", "health"} {
		p := s.at("redis://me:hunter2@"+closed).fails(3, args, "cannot reach Redis at "+closed+": connection refused", "docker compose up")
		lacks(t, p.Err.String(), "hunter2")
	}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	defer silent.Close()
	s.at(silent.Addr().String()).fails(3, "status", "cannot reach Redis")
	for _, url := range []string{"redis://:hunter2%@" + closed, "redis://me:1/hunter2@" + closed, "redis://me:1?hunter2@" + closed, "ftp://:hunter2@" + closed} {
		lacks(t, s.at(url).fails(2, "status", "percent-encode").Err.String(), "hunter2")
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	s := newShell(t)
	for _, args := range [][]string{{"run", testenv.NewDataset(t, "g.pbm", 20_000, 8, 1).Path}, {"gen", "--count", "1000000"}} {
		r, w, err := os.Pipe()
		testenv.Check(t, err)
		cmd := s.command(args...)
		cmd.Stdout = w
		p := testenv.Start(t, cmd)
		w.Close()
		_, err = bufio.NewReader(r).ReadString('\n')
		testenv.Check(t, err)
		if r.Close(); p.Expect(0).Err.String() != "" {
			t.Errorf("%s said %q", args[0], p.Err.String())
		}
	}
}

func TestGenIsSeeded(t *testing.T) {
	s := newShell(t)
	gen := func(args string) string {
		return s.run(0, strings.Fields("gen -n 20 --size 9x31 "+args)...).Out.String()
	}
	answers := func(args string) string { return s.fed(strings.NewReader(gen(args))).run(0, "run", "-").Out.String() }
	if answers("--seed 5") != answers("--seed 5 --format pbm") || gen("--seed 5") == gen("--seed 6") {
		t.Error("the grids do not follow the seed alone")
	}
	if n := strings.Count(answers("--maze"), `"rows":9,"cols":31,"outcome":"solved"`); n != 20 {
		t.Errorf("%d of 20 mazes are solved", n)
	}
}

func TestEmbeddedRunOfManyGrids(t *testing.T) {
	s := newShell(t)
	d := testenv.NewDataset(t, "g.jsonl", 100_000, 8, 1)
	if cached := d.Verify(t, stdout(s.run(0, "run", d.Path))); cached == 0 {
		t.Error("no repeated grid came from the cache")
	}
}

func TestShow(t *testing.T) {
	s := newShell(t)
	s.write("g.jsonl", shaft+"\n[[0,0,0],[0,1,1],[0,0,0]]\n[[0]]")
	contains(t, s.run(0, "show", "g.jsonl").Out.String(), "S↻S ██\n↓ · ██\n↓ ████\n↺↓· ██\n→ T T \n", "7 moves, 2 of them rotations")
	contains(t, s.run(0, "show", "g.jsonl", "--index", "1").Out.String(), "S S ░░\n· ████\n· T T \n", "no_route")
	s.fails(1, "show g.jsonl --index 2", "smaller than 2x2")

	s.run(0, "gen", "--maze", "--size", "512", "-o", "big.pbm")
	if lines := strings.Split(s.run(0, "show", "big.pbm").Out.String(), "\n"); len(lines) > 70 || len([]rune(lines[0])) != 128 {
		t.Errorf("a 512x512 map takes %d lines of %d", len(lines), len([]rune(lines[0])))
	}
	s.run(0, "show", "big.pbm", "-o", "big.PNG")
	f, err := os.Open(filepath.Join(s.dir, "big.PNG"))
	testenv.Check(t, err)
	defer f.Close()
	if size, err := png.DecodeConfig(f); err != nil || size.Width != 1040 {
		t.Errorf("the PNG is %+v, %v", size, err)
	}
}

func TestACopyOfStdinIsNeverLeftBehind(t *testing.T) {
	s := newShell(t)
	in, feed := pipe(t)
	p := s.with("TMPDIR="+s.dir).fed(in).start("run", "-")
	// A pipe takes this much only once the copying has begun.
	testenv.Must(feed.WriteString("PK\x03\x04" + strings.Repeat("x", 2<<20)))
	p.Kill()
	s.hasOnly()
}

func TestAPasswordInTheWrongPlaceIsNotEchoed(t *testing.T) {
	s := newShell(t)
	s.write("g.json", shaft)
	for _, args := range []string{
		"run g.json -o URL", "run g.json --output=URL.csv", "gen -o URL", "show g.json -o URL", "run URL", "check g.json --answers URL", "run g.json --shared --data-root URL",
		"run g.json --config URL", "URL", "run g.json --priority URL", "run g.json --redis URL",
	} {
		for _, url := range []string{"https://me:hunter2@127.0.0.1:1/a", "http:/me:hunter2@127.0.0.1:1/a"} {
			p := s.start(strings.Fields(strings.Replace(args, "URL", url, 1))...)
			if p.Status() < 2 || strings.Contains(p.Err.String(), "hunter2") {
				t.Errorf("%s said: %s", args, p.Err.String())
			}
		}
	}
	for _, address := range []string{"127.0.0.1:1,password=hunter2", "127.0.0.1:1,ssl=true,Password=x@hunter2", "127.0.0.1:1,secret=hunter2"} {
		lacks(t, s.at(address).fails(2, "status", "the address is not").Err.String(), "hunter2")
	}
	s.hasOnly("g.json")
}
