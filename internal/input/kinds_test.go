package input

import (
	"strings"
	"testing"
)

// checkWith is check with options.
func checkWith(t *testing.T, opts Options, cases [][]string) {
	t.Helper()
	for _, c := range cases {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(grids.Replace(c[0]), "\n", eol)
			expect(t, text, readAll(t, strings.NewReader(text), opts), c[1:]...)
		}
	}
}

func TestALineThatCouldBeARowIsNoTitle(t *testing.T) {
	var cases [][]string
	for _, row := range []string{"███.", "████", "xxox", "oooo", "жжжд", "墙墙空墙", "🟥⬜️🟥🟥", "🟥🟥", "+--+", "#  #", "  ##", "é̂é̂..", "abcd", "٠١٠٠"} {
		cases = append(cases, []string{"....\n..#.\n" + row, "!line 3"}, []string{row + "\n....\n..#.", "!line "},
			[]string{"....\n\n..#.\n\n" + row + "\n", "!line 5"}, []string{row + "\n\n....\n\n..#.", "!line "})
	}
	for _, row := range []string{"x,o,x", "█,░,▒", "wall,free,free", "是,否,否", "x;o;x", "█░█", "-,-,-"} {
		cases = append(cases, []string{"0,0,1\n0,0,0\n" + row, "!line 3"}, []string{row + "\n0,0,1\n0,0,0", "!line "})
	}
	check(t, append(cases, [][]string{
		{"....\n..#.\n███..", "!line 3"}, {"....\n..#.\n██", "!line 3"}, {"⬛⬜⬜⬜⬜\n000\n000", "!line 1"},
		{"001\n000\n\n░█░\n░░█", a, "!line 4"},
		{"Hello\n=====\n0,0,1\n0,0,0", a},
		{"Maze\n0010\n0000\nwith a note", "0010/0000"},
		{"left,middle,right\n0,0,1\n0,0,0\nmade,by,me", a},
		{"迷宫\n001\n000", a},
	}...))
}

func TestWrappedMatrices(t *testing.T) {
	const wide = "00101/00010"
	check(t, [][]string{
		{"g =\n\n  Columns 1 through 2\n\n  0  0\n  0  0\n\n  Columns 3 through 4\n\n  1  0\n  0  1\n\n  Column 5\n\n  1\n  0\n", wide},
		{"g =\n\n Columns 1 through 3:\n\n   0   0   1\n   0   0   0\n\n Columns 4 and 5:\n\n   0   1\n   1   0\n\nh =\n\n  0  0  1\n  0  0  0", wide, a},
		{"g =\n  2×5 logical array\n  Columns 1 through 3\n   0   0   1\n   0   0   0\n  Columns 4 through 5\n   0   1\n   1   0", wide},
		{"> g\n     [,1] [,2] [,3] [,4]\n[1,]    0    0    1    0\n[2,]    0    0    0    1\n     [,5]\n[1,]    1\n[2,]    0\n", wide},
		{"  V1 V2 V3\n1  0  0  1\n2  0  0  0\n  V4 V5\n1  0  1\n2  1  0", wide},
		{"   0  1  2  \\\n0  0  0  1\n1  0  0  0\n\n   3  4\n0  0  1\n1  1  0", wide},
		{"      [,1]  [,2]  [,3]\n[1,] FALSE FALSE  TRUE\n[2,] FALSE FALSE FALSE\n     [,1] [,2] [,3]\n[1,]    0    0    1\n[2,]    0    0    0", a, a},
		{"Columns 1 through 2\n\n0 0\n0 0\n\nColumns 3 through 4\n\n1 0\n0 1\n0 0", "!have 3 rows"},
		{"Columns 1 through 2\n\n0 0\n0 0\n\nColumns 5 through 6\n\n1 0\n0 1", "!before column 5 are missing"},
		{"Columns 1 through 3\n\n0 0\n0 0", "!header has 3 columns"},
		{"  north south\n1     0     0\n2     0     0\n  east west\n1    0    1\n2    1    0", "!may go on from those above"},
		{"     [,1] [,2]\n[1,]    0    0\n[2,]    0    0\n [ reached getOption(\"max.print\") -- omitted 9 rows ]", "!left rows out"},
	})
}

func TestHeaders(t *testing.T) {
	check(t, [][]string{
		{"a,b,c,d\n0,0,1\n0,0,0", "!4 names"},
		{"north;east;south;west\n;0;0;1\n;0;0;0", "!line "},
		{"V1 V2 V3 V4\n0 0 1\n0 0 0", "!4 names"},
		{"x\ty\tz\n\n0\t0\t\n0\t0\t", "!3 names"},
		{"a title of several words\n0 0 1\n0 0 0", a},
		{"\"V1\" \"V2\" \"V3\"\n\"1\" 0 0 1\n\"2\" 0 0 0", a},
		{"\"left\",\"mid\",\"right\"\n\"r1\",0,0,1\n\"r2\",0,0,0", a},
		{"   a  b  c\n0  0  0  1\n1  0  0  0", a},
		{"V1\tV2\tV3\n1\t0\t0\t1\n2\t0\t0\t0", a},
	})
}

func TestMarks(t *testing.T) {
	check(t, [][]string{
		{"S.#\n..E", a}, {"S01\n00F", a}, {"S,0,1\n0,0,G", a}, {"####\n#S.#\n#..#\n####\n", "!no end"},
		{"#####\n#S.##\n#..G#\n#####", a},
		{`["S.#","..E"]`, a}, {`g = [['S','.','#'],['.','.','E']]`, a}, {`{"grid":"S.#\n..E"}`, a}, {`[["S",0,1],[0,0,"G"]]`, a},
		{"..#\n..E", "!no start"}, {"S.S\n..E", "!second start"}, {"S.F\n..E", "!second end"},
		{"S.E\n...", "!only right and down"}, {"..S\nE..", "!only right and down"},
	})
	checkWith(t, Options{Invert: true}, [][]string{{"S10\n11E", a}})
	checkWith(t, Options{Free: "S", Wall: "G"}, [][]string{{"S.G\n..S", a}})
	checkWith(t, Options{Crop: Crop{1, -1, 1, -1}}, [][]string{{"#####\n#S.##\n#..G#\n#####", a}, {"S...\n....\n....\n...E", "!leaves out"}})
}

func TestOwnSymbols(t *testing.T) {
	checkWith(t, Options{Wall: "x, █,🟥,wall,2,-1", Free: "o,░,⬜,free"}, [][]string{
		{"oox\nooo", a}, {"░░█\n░░░", a}, {"⬜️⬜️🟥\n⬜⬜⬜", a}, {"free,free,wall\nfree,free,free", a}, {"002\n000", a}, {"..x\n...", a},
		{"0 0 -1.0\n0 0 0", a}, {"[[0,0,2],[0,0,0]]", a}, {`["oox","ooo"]`, a}, {`g = [["o","o","x"],["o","o","o"]]`, a},
		{"xxx\n..x", "111/001"}, {"Title\n░░█\n░░░\n\n░░\n█░\n░░", a, b}, {"id,maze\n7,\"oox\nooo\"", a + " id=7"},
		{"oox\noo?", `!holds "?"`}, {"height 2\nwidth 3\nmap\n..x\n...", a},
	})
	checkWith(t, Options{Wall: "0", Free: "1"}, [][]string{
		{"[[1,1,0],[1,1,1]]", a}, {"[[1, 1, 0],\n[1, 1, 1]]", a}, {"1,1,0\n1,1,1", a}, {"110\n111", a}, {"[[true,true,false],[true,true,true]]", a},
	})
	checkWith(t, Options{Free: " "}, [][]string{
		{"  #\n   ", a}, {"   \n # \n   ", "000/010/000"}, {`["  #","   "]`, a}, {`[[" "," ","#"],[" "," "," "]]`, a},
		{"  #\n ", "!line 2"}, {"# #\n  #\n\n# #\n  #", "!may be a row of spaces"}, {"# #\n###\n\n# #\n###", "101/111", "101/111"},
	})
	checkWith(t, Options{Wall: "██", Free: "  "}, [][]string{{"    ██\n      ", a}})
	check(t, [][]string{{"####\n#  #\n####", "!--free ' '"}, {"xxo\nooo", "!--wall"}})
	for _, bad := range []Options{{Wall: "a,,b"}, {Wall: "1.0", Free: "1"}, {Include: "a,"}, {Exclude: "{a"}} {
		if _, err := openPaths(nil, bad); err == nil {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestMoreLiterals(t *testing.T) {
	check(t, [][]string{
		{"[0, 0, 1]\n[0, 0, 0]", a}, {"[0 0 1]\n[0 0 0]\n\n[0 0]\n[1 0]\n[0 0]", a, b}, {"(0, 0, 1),\n(0, 0, 0),", a},
		{"Board:\n['.', '.', '#']\n['.', '.', '.']", a}, {"{0,0,1},\n{0,0,0}", a},
		{"[0, 0, 1]\n[0, 0, 0]\n[0, 0", "!line 3"}, {"[0 0 1]\n[0 0 0]\n[1", "!line 3"}, {"('.', '.', '#')\n('.', '.', '.')\n('#',", "!line 3"},
		{"g = [0,0,1;0,0,0];", a}, {"g = logical([0 0 1; ...\n  0 0 0;]);\nh = [0 0;1 0;0 0]", a, b}, {"g = [0 0 1\n     0 0 0];", a},
		{"g = [\n0, 0, 1\n0, 0, 0\n]", a}, {"g = [[0 0 1]; [0 0 0]]", a}, {"[0 0 1; 0 0 0]", a}, {"g = [0 0 1; 0 0]", "!row 2 has 2"},
		{"g = [0 0 1; 0 0 0", "!ends inside"}, {"let z = [0; 3];\nlet g = $A;", a},
		{"[[np.uint8(0), np.uint8(0), np.uint8(1)], [np.float64(0.0), numpy.int32(0), np.False_]]", a},
		{"g = [[np.False_, np.False_, np.True_], [np.False_, np.False_, np.False_]]", a},
		{"{'grid': $A, 'expected': np.int64(2)}", a + " want=2"}, {"[[np.int64(0), np.int64(2)], [0, 0]]", `!holds "2"`},
		{"<p>grid = &#91;[0,0,1],<br>&nbsp;&#160;[0,0,0]]</p>", a}, {"<pre>[&quot;001&quot;,&quot;000&quot;]</pre>", a}, {"<div>001<br/>000</div>", a},
		{`{"content":"<b>Input:</b> grid = [[0,0,1],\n&nbsp;[0,0,0]]\n<b>Output:</b> 2"}`, a + " want=2"},
		{"vector<vector<int>> g = {{0,0,1},{0,0,0}}; // a &amp; b", a},
		{"type x\nfree _\nobstacle X *\nheight 2\nwidth 3\n__X\n___", a}, {"height 2\nwidth 3\nobstacle G\nmap\n..G\n...", a},
	})
}

func TestExpectedAnswers(t *testing.T) {
	const two = a + " want=2"
	check(t, [][]string{
		{`{"grid":$A,"expected_output":2}`, two}, {`{"expectedOutput":"2\n","grid":$A}`, two}, {`{"grid":$A,"Answer":2}`, two},
		{`{"grid":$A,"Expected Output":2,"output":9,"answer":8}`, two}, {`{"grid":$A,"answer":"RD"}`, a}, {`{"grid":$A,"expected-output":[2]}`, "!not an integer"},
		{`{"walls":[[0,2],[5,5]],"board":$A,"start":[[0,0],[0,1]],"answer":2}`, two},
		{`{"input":$A,"start":[[0,0],[0,1]],"expected":2,"id":5}`, `!under "input" and "start": name the grid's key with --key id=5 want=2`},
		{`{"grids":[$A,$B],"expected":[2,2]}`, "!by columns"},
		{`{"cases":[{"grid":$A},{"grid":$B}],"output":2}`, `!several matrices under "cases"`},
		{"input,output\n\"$A\",2", two}, {"input,output\n\"$A\",２", two}, {"输入：$A\n输出：２", two},
		{"Maze;Answer\n$A;2\n;\n$B;2", two, b + " want=2"}, {"sep=,\nMy cases\nid, grid, expected_output\nx, \"$A\", 2", a + " id=x want=2"},
		{"start,board,expected\n\"[[0,0],[0,1]]\",\"$A\",2", two}, {"a,b,expected\n\"$A\",\"$B\",2", `!under "a" and "b"`}, {"input,output\n$A,2", "!needs quotes"},
		{"map,cells,answer\nBerlin,\"$A\",2", two}, {"maze\texpected\n\"0 0 1\n0 0 0\"\t2", two}, {"id,data\n1,$A", a},
		{"输入：grid = $A\n输出：2\n解释：略", two}, {"**输入：** $A\n**输出：**2", two}, {"輸入: $A 輸出: 2。", two}, {"入力: $A\n出力: 2", two},
		{"Input\ngrid =\n$A\nOutput\n9\nExpected\n2", two},
		{"<b>Input:</b> $A<br><b>Output</b>: <code>2</code>", two}, {"grid = $A\nExpected output: `2`", two}, {"Answer: 2\ngrid = $A", "!stands above", a},
		{"Input:\n0 0 1\n0 0 0\nOutput: 2\nInput:\n0 0 1\n0 0 0\nOutput:\n-1", two, a + " want=-1"}, {"Expected: 2\n001\n000\n\nExpected: 7\n00\n10\n00", two, b + " want=7"},
	})
}

func TestWhichKeyHoldsTheGrid(t *testing.T) {
	check(t, [][]string{
		{`{"maze":$B,"grid":$A,"map":$B}`, a}, {`{"map":"Berlin","board":8,"cells":$A}`, a}, {`{"maze":null,"start":[[0,0],[0,1]]}`, "!no list of rows"},
		{`{"matrix":[["x","o"],["o","o"]],"start":[[0,0],[0,1]]}`, `!holds "x"`},
		{`{"input":"0 0 1\n0 0 0","output":"0 0\n0 1"}`, a}, {`{"drawn":"..\n#.\n..","cells":$A}`, "!several matrices"}, {`["001\n000","00\n10\n00"]`, a, b},
		{`{"prompt":"Solve this one:\n..#\n...\nThank you"}`, a},
		{"STEPS = [(0, 1), (1, 0)]\ngrid = $A\nSEEN = $B", a}, {"int[][] dirs = {{0,1},{1,0}};\nint[][] maze = {{0,0,1},{0,0,0}};", a},
		{"grid = $A\ngrid2 = $B\nmoves = solve($B)\nprint($A)", a, b, b, a}, {"first = $A\nsecond = $B", a, b}, {"board = $B\nself.grid = np.array($A)", a},
		{"const c = {dirs: [[0,1],[1,0]], grid: $A, expected: 2}", a + " want=2"},
	})
	checkWith(t, Options{Key: "Level"}, [][]string{
		{`{"grid":$B,"level":$A,"expected":2}`, a + " want=2"}, {`{"grid":$B}` + "\n$B\n" + `[{"x":{"level":$A}},{"grid":$B}]`, `!name "Level"`, `!name "Level"`, a, `!name "Level"`},
		{"grid = $B\nlevel = $A", a}, {"let level: [[u8; 3]; 2] = $A;\nlet x = $B;", a}, {"vector<vector<int>> level{{0,0,1},{0,0,0}};", a},
		{"grid: $B\nlevel: $A", a}, {"grid,level\n\"$B\",\"$A\"", a}, {"grid =\n\n0 0\n1 1\n\nlevel =\n\n0 0 1\n0 0 0", a}, {"001\n000", a},
		{"grid = $B", `!name "Level"`},
	})
}

func TestLongAndTallMatrices(t *testing.T) {
	long, tall := "[0"+strings.Repeat(",1", 20_000)+"]", "[[0,0]"+strings.Repeat(",[0,0]", 16384)+"]"
	taller, lines := "[[0, 0]"+strings.Repeat(", [0, 0]", 20_000)+"]", strings.Repeat("00\n", 16385)
	check(t, [][]string{
		{`{"flat":` + long + `,"grid":$A}` + "\n$B", a, b}, {`{"path":` + taller + `,"wide":[` + long + "," + long + `],"grid":$A}` + "\n$B", a, b},
		{`{"maze":` + tall + "}\n$B", "!16384", b},
	})
	for _, grid := range []string{tall, taller} {
		for _, form := range []string{"%", "[%]", `{"grid":%}`, `[{"id":1,"grid":%,"expected":1}]`, `{"grid":"%"}`, `"%"`, "g = np.array(%)", "id,grid\n1,\"%\""} {
			expect(t, form, readAll(t, strings.NewReader(strings.ReplaceAll(form, "%", grid)), Options{}), "!16384")
		}
	}
	for _, text := range []string{lines, "title\n" + lines + "00\n00", "height 2\nwidth 2\nmap\n" + strings.ReplaceAll(lines, "0", "."), `{"grid":"` + strings.ReplaceAll(lines, "\n", `\n`) + `"}`} {
		expect(t, text, readAll(t, strings.NewReader(text), Options{}), "!16384")
	}
}

func TestNegativeCrop(t *testing.T) {
	const text = "11111\n10011\n10001\n11111"
	for crop, want := range map[string]string{"1:-1,1:-1": a, "-3:3,-4:-1": a, "-2:,:2": "10/11", "2:-1,0:": "!does not fit", "-9:,:": "!does not fit"} {
		expect(t, crop, readAll(t, strings.NewReader(text), Options{Crop: must(parseCrop(crop))}), want)
	}
	for _, bad := range []string{"-2:-1,:", "-1:,:", ":,3:-0", "--1:,:"} {
		if _, err := parseCrop(bad); err == nil {
			t.Errorf("parseCrop(%q) passed", bad)
		}
	}
}
