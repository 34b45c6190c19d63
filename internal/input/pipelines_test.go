package input

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestARowThatSharesItsLineIsNotDropped(t *testing.T) {
	const hidden = "!may hold a row"
	var cases [][]string
	for _, rows := range [][2]string{{"..#.", "....\n.#.."}, {"0010", "0000\n0100"}, {"0 0 1 0", "0 0 0 0\n0 1 0 0"}, {"0,0,1,0", "0,0,0,0\n0,1,0,0"}} {
		for _, line := range []string{`maze = """%s`, "<the_puzzle_to_solve>%s", "Here is the first of many mazes for you to solve:%s", "%s<-the snake starts in this row of the maze"} {
			cases = append(cases, []string{fmt.Sprintf(line, rows[0]) + "\n" + rows[1], "!line "})
		}
		for _, line := range []string{`%s""")`, "%s. How many moves does the snake need to get there?", "%s</the_puzzle_to_solve>", "%s```"} {
			cases = append(cases, []string{rows[1] + "\n" + fmt.Sprintf(line, rows[0]), "!line 3"})
		}
	}
	check(t, append(cases, [][]string{
		{"m = \"..#\n\n...\n\n...", hidden},
		{`{"prompt":"Cross this:\n..#\n...\n.... Count the moves."}`, hidden},
		{"the_maze=`S.#\n...\n...\n..E`.trim().split(EOL)", hidden}, {"Find the way from here:S 0 1\n0 0 0\n0 0 0", hidden},
		{"maze_001.txt\n001\n000", a}, {"########## Maze ##########\n..#\n...", a}, {"Go on...\n\n..#\n...", a},
		{"00\n10\n00\nOutput: 11", b + " want=11"},
	}...))
	checkWith(t, Options{Wall: "█", Free: "░"}, [][]string{{"room=░░█\n░░░\n░░░", hidden}})
}

func readNamed(name, text string, opts Options) []Record {
	return slices.Collect(must(OpenReader(name, strings.NewReader(grids.Replace(text)), opts)).All())
}

func TestCSVWithAnyNamesIsRecords(t *testing.T) {
	const none = "!holds no grid"
	check(t, [][]string{
		{"name,ascii\nx,\"..#\n...\"\ny,\ny,\"..\n#.\n..\"", a, none, b},
		{",puzzle\n0,\"$A\"\n1,NA", a, none},
		{"task\tlayout\nx\t$A\ny\t", a, none},
		slices.Concat([]string{"task,layout\n" + strings.Repeat("x,\n", 30) + "y,\"$A\""}, slices.Repeat([]string{none}, 30), []string{a}),
		{"package puzzles;\nint[][] g = {{0,0,1},{0,0,0}};", a},
	})
	for text, want := range map[string][]string{
		"layout\n\"..#\n...\"\n\"..\n#.\n..\"\n":    {a, b},
		"sep=,\nMy mazes,\ntask,layout\n1,\"$A\"\n": {a},
		"task,layout\n1,$A\n2,\n":                   {"!needs quotes", none},
		"My mazes\n\n№;план\n1;\"..#\n...\"\n2;\n":  {a, none},
	} {
		expect(t, text, readNamed("g.csv", text, Options{}), want...)
	}
	if got := fieldsOf(readNamed("", "task,layout\nx,\"$A\"", withFields())); !strings.Contains(fmt.Sprint(got), "task") {
		t.Errorf("the fields are %q", got)
	}
}

func TestWhatPandasSparkAndMarkdownWrite(t *testing.T) {
	check(t, [][]string{
		{"grid,expected\n\"$A\",NA\n\"$A\",nan\n\"$A\",<NA>\n\"$A\",\\N\n\"$A\",many", a, a, a, a, "!not an integer"},
		{`{"grid":$A,"expected":NaN,"output":3}`, a + " want=3"},
		{"[array([0, 0, 1], dtype=int8)\n array([0, 0, 0],\n      dtype=int8)]", a},
		{"g = [np.array([False, False,  True]), np.array([False, False, False])]", a},
		{"id,grid\nx,\"[list([0, 0, 1]) list([0, 0, 0])]\"", a + " id=x"},
		{`{"grid":"[array(['.', '.', '#'], dtype=object)\n array(['.', '.', '.'], dtype=object)]"}`, a},
		{"g = [array([0, 0, 1]), array([0, 0, 0]) * 2]", "!row 3"},
		{"grid = \\[\\[0,0,1\\],\n\\[0,0,0\\]\\]\n**Output:** 3", a + " want=3"},
		{"Example \\[1\\]: \\[\\[0, 0\\], \\[1, 0\\], \\[0, 0\\]\\]", b},
		{`id,rows,note` + "\n" + `"a\"b","[\"001\",\"000\"]","c:\\"` + "\nx,\"$B\",c:\\", a + ` id=a"b`, b + " id=x"},
		{`task,rows` + "\n" + `x,"[\"001\",\"000\"]"`, a},
		{`id,grid` + "\n" + `"x\","$A"`, a + ` id=x\`},
		{`{"grid":[$A,$B],"expected":[2,3]}`, "!by columns"},
		{`{"maze":{"0":$A,"1":$B},"answer":{"0":2,"1":3}}`, "!by columns"},
		{`{"grid":{"0":$A},"expected":{"0":2}}`, "!by columns"},
	})
}

func TestWallIsAdvisedOnlyWhereItWouldHelp(t *testing.T) {
	for text, helps := range map[string]bool{
		`{"map":["SFFF","FFFH","HFFG"]}`: true, `{"grid":["oox","ooo"]}`: true, `{"rows":[["o","o","x"],["o","o","o"]]}`: true,
		`{"prompt":"Solve:\noox\nooo"}`: true, `level = ["oox", "ooo"]`: true, "id,grid\n1,\"['oox','ooo']\"\n2,\"$A\"": true, "[[0,wall],[0,0]]": true,
		"Just some words.\nAnd some more.": false, `{"tags":["easy","tiny"]}`: false, "[[0,null],[0,0]]": false, "0,NaN\n0,0": false,
		"0,0,some other words\n0,0,0": false, "print(1)": false, "..#\n...`": false,
	} {
		if err := readNamed("", text, Options{})[0].Err; err == nil || strings.Contains(err.Error(), "--wall") != helps {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestGridsInCommentsAreNoted(t *testing.T) {
	const steps = "STEPS = [[0,1,0],[1,0,0]]\n"
	for comment, isNoted := range map[string]bool{
		"// $A": true, "# grid = [\n#   [0,0,1],\n#   [0,0,0]]": true, "/**\n * ..#\n * ...\n */": true, "/// 0 0 1\n/// 0 0 0": true, "/* {{0,0},{0,0}} */": true,
		"// see f(a[0], b[1])": false, "########\n# main #\n########": false, "/*****\n ****/": false, "# (0, 1) is right": false,
	} {
		for _, text := range []string{steps + comment, comment + "\n" + steps} {
			r := must(OpenReader("a.py", strings.NewReader(grids.Replace(text)), Options{}))
			expect(t, text, slices.Collect(r.All()), map[bool]string{false: "010/100", true: "!a comment has a grid"}[isNoted])
			expect(t, text, readNamed("a.py", text, Options{Key: "steps"}), "010/100")
			if (r.Notes().Commented != Names{}) != isNoted {
				t.Errorf("%q has the notes %v", text, r.Notes())
			}
		}
	}
	expect(t, "alone", readNamed("a.java", "/* $A */ class A {}", Options{}), "!no grid outside its comments")
}

func TestWhatPipelinesLeaveInAFolder(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
	for name, c := range map[string][2]string{
		"b.jsonl.bz2": {"BZh91AY&SY\x00\x01", "bzip2"}, "b": {"\x04\x22\x4d\x18\x00", "LZ4"}, "b.json.br": {"\x8b\x02\x80\x00", "binary"},
		"b.feather": {"ARROW1\x00\x00", "Arrow"}, "b.snappy.orc": {"ORC\x00", "ORC"}, "b.zip": {pointer, "LFS"}, "b.bin": {pointer, "LFS"},
		"b.tgz": {"<h1>Not found</h1>", "its name says"}, "b.tar": {"", "its name says"}, "b.parquet": {"", "no grid"}, "b.json": {"", "no grid"},
	} {
		expectEverywhere(t, files("a.json", "$A", name, c[0], "c.mp4", pointer, "d.pyc", "\x00\x01"), Options{}, 2, a, "!"+c[1])
	}
	expectEverywhere(t, files("_committed_12", `{"added":[]}`, "_temporary/0/p.json", "$A", "p.json", "$A"), Options{}, 2, a)
	empty := files("0.json", "", "1.csv", "task,layout\n", "2.json", "[]\n", "3.jsonl.gz", string(gzipped(nil)), "4.parquet", string(asParquet([]struct{ Grid string }{})), "5.json", "$A")
	expectEverywhere(t, empty, Options{}, 5, a)

	dir := folderOf(t, empty)
	var named []string
	for _, f := range empty {
		named = append(named, dir+"/"+f.name)
	}
	expect(t, "named", slices.Collect(must(openPaths(named, Options{})).All()), a)
	expect(t, "alone", slices.Collect(must(openPaths(named[:1], Options{})).All()), "!no grid")

	// A file that is empty at the listing may be the job's own output.
	r := must(openPaths([]string{dir}, Options{}))
	must(0, os.WriteFile(named[0], []byte(grids.Replace("$B")), 0o600))
	expect(t, "grown", slices.Collect(r.All()), a)
}

func TestATableWithALogIsRefusedByName(t *testing.T) {
	for log, kind := range map[string]string{"t/_delta_log/0.json": "Delta", "t/.hoodie/x.commit": "Hudi", "t/metadata/v1.metadata.json": "Iceberg"} {
		all := files("a.json", "$A", log, "{}", "t/day=1/old.json", "$B", "u.json", "$A")
		dir := folderOf(t, all)
		expect(t, log, slices.Collect(must(openPaths([]string{dir}, Options{})).All()), a, "!"+kind, a)
		expect(t, log, slices.Collect(must(openPaths([]string{dir + "/t"}, Options{})).All()), "!"+kind)
		expect(t, log, slices.Collect(must(openPaths([]string{dir}, Options{Exclude: "_delta_log,.hoodie,metadata"})).All()), a, b, a)
		expect(t, log, readBytes(t, tarred(all...), Options{}), a, "!"+kind)
	}
}

func TestTheSideFilesOfAWebDatasetAreSkipped(t *testing.T) {
	const picture = "P1 3 2 001 000"
	all := files("0.cls", "1", "0.json", `{"label":1}`, "0.pbm", picture, "1.maze.pbm", picture, "1.txt", "a maze", "2.json", "$B", "2.txt", "7", "3.json", `{"label":1}`)
	for _, archive := range [][]byte{tarred(all...), zipped(all...)} {
		expect(t, "samples", readBytes(t, archive, Options{}), a, a, b, "!holds no grid")
	}
}
