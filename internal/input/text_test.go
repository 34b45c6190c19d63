package input

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// describe writes a record as "001/000 id=a want=3", or as "!" and its error.
func describe(rec Record) string {
	var s strings.Builder
	if rec.Err != nil {
		s.WriteString("!" + rec.Err.Error())
	}
	for r := range rec.Grid.Rows() {
		if r > 0 {
			s.WriteByte('/')
		}
		for c := range rec.Grid.Cols() {
			s.WriteString(map[bool]string{false: "0", true: "1"}[rec.Grid.Wall(r, c)])
		}
	}
	if rec.ID != "" {
		s.WriteString(" id=" + rec.ID)
	}
	if rec.Expected != nil {
		fmt.Fprint(&s, " want=", *rec.Expected)
	}
	return s.String()
}

func readAll(t testing.TB, in io.Reader, opts Options) []Record {
	t.Helper()
	opts.Stdin = in
	r, err := openPaths([]string{"-"}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(r.All())
}

// expect compares records with want, where "!text" is an error that contains text.
func expect(t *testing.T, what string, records []Record, want ...string) {
	t.Helper()
	var got []string
	for _, rec := range records {
		got = append(got, describe(rec))
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		return got == want || want[0] == '!' && got[0] == '!' && strings.Contains(got, want[1:])
	}) {
		t.Errorf("%.300q\n got %q\nwant %q", what, got, want)
	}
}

// check runs cases of an input and its records. In an input, $A and $B stand for two grids as JSON.
func check(t *testing.T, cases [][]string) {
	t.Helper()
	checkWith(t, Options{}, cases)
}

var grids = strings.NewReplacer("$A", "[[0,0,1],[0,0,0]]", "$B", "[[0,0],[1,0],[0,0]]")

const a, b = "001/000", "00/10/00"

func TestUTF16NeedsItsByteOrderMark(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for mark, want := range map[unicode.BOMPolicy]string{unicode.UseBOM: a, unicode.IgnoreBOM: "!UTF-16 without a byte order mark"} {
			text := must(unicode.UTF16(order, mark).NewEncoder().String(grids.Replace("$A\n")))
			expect(t, text, readAll(t, strings.NewReader(text), Options{}), want)
		}
	}
}

func TestLiterals(t *testing.T) {
	check(t, [][]string{
		{"grid = ((0, 0, 1), (0, 0, 0))", a},
		{"np.array([[0., 0., 1.],\n  [0., 0., 0.]], dtype=np.uint8)\nnp.zeros((3, 3))", a},
		{"[[False False  True]\n [False False False]]", a},
		{"[[[0 0 1]\n  [0 0 0]]\n\n [[0 0 1]\n  [0 0 0]]]", a, a},
		{"g = [\n  [0, 0, 1],  # it's [1, 1]\n  [0, 0, 0],\n]", a},
		{"int g[2][3] = {{0,0,1},/* {1,1,1}, */{0,0,0}};", a},
		{"int main() {\n  std::vector<std::vector<int>> g{std::vector<int>{0,0,1}, std::vector<int>{0,0,0}};\n" +
			"  if (g[0][1] == 0) { f(0, 1); }\n  int h[3][2] = {{0,0},{1,0},{0,0}};\n}", a, b},
		{"var g = new int[][] { new int[] {0,0,1}, new[] {0,0,0} };", a},
		{"int[,] g = new int[2,3] { {0,0,1}, {0,0,0} };", a},
		{"List.of(List.of(0,0,1), List.of(0,0,0))", a},
		{"g := [][]int{{0, 0, 1}, []int{0, 0, 0}}", a},
		{"var g = [2][3]int{{0, 0, 1}, {0, 0, 0}}", a},
		{`g := []string{"001", "000"}`, a},
		{"tests := []test{\n\t{\"x\", [][]int{{0,0,1},{0,0,0}}, 4},\n\t{grid: [][]int{{0,0},{1,0},{0,0}}, expected: 2},\n}", a, b + " want=2"},
		{"let g: [[u8; 3]; 2] = [[0u8, 0, 1], [0, 0, 0]];", a},
		{"let g: Vec<Vec<i32>> = vec![vec![0, 0, 1], vec![0, 0, 0]];", a},
		{"[($A, 1), ($B, 2)]", a, b},
		{"The snake's at (0, 0) and (0, 1).\nInput: grid = [[0,0,1],\n\u00a0 \u00a0[0,0,0]]\nOutput: -1\n" +
			"Explanation:\nOne is [right, down].\n1) 0 <= grid[i][j] <= 1", a + " want=-1"},
		{"Case #1: $A\nsee https://example.com/x $B", a, b},
		{"\x1b[31mgrid = $A\x1b[0m", a},
		{"```json\n$A\n```\n", a},
		{"vec![vec![0; 3]; 3]", `!holds ";"`},
		{"g = [[0]*3]*3", `!"*3" stands where`},
		{"g = [[0,0,0]]*3", "!smaller than 2x2"},
		{"grid = $A\n0 1 0\n0 0 0", a, "!outside any bracket", "!outside any bracket"},
	})
}

func TestRecords(t *testing.T) {
	check(t, [][]string{
		{`{"id":7,"grid":$A,"expected":"3"}`, a + " id=7 want=3"},
		{`{"output":9,"expected":3.0,"Grid":$A,"id":"a\u00e9\"\n"}`, a + " id=aé\"\n want=3"},
		{`{'id': 'x', 'grid': ['001', '000'], 'expected': None}`, a + " id=x"},
		{`{"path":[[0,0],[0,1]],"grid":$A,"walls":[[0,2]],"start":[0,0]}`, a},
		{`{"size":[[2,3]],"id":"set","cases":[{"grid":$A},{"grid":$B,"id":2}],"by":[{"name":"x"}]}`, a, b + " id=2"},
		{`{"id":1,"input":{"id":2,"grid":$A},"output":4}`, a + " id=2 want=4"},
		{`{"input":[$A],"output":"RRD"}`, a},
		{`{"first":$A,"second":$B}`, a + " id=first", b + " id=second"},
		{`{"grid":"$A","id":"[[0,0],[0,0]]"}`, a + " id=[[0,0],[0,0]]"},
		{`{"grid":"..#\n..."}`, a},
		{`{"case":"{\"grid\":$A,\"id\":5}"}`, a + " id=5"},
		{`["$A","$B"]`, a, b},
		{`"$A"`, a},
		{`[["0","0","1"],["0","0","0"]]`, a},
		{`[[".",".","#"],[".",".","."]]`, a},
		{`[["001","000"],["00","10","00"]]`, a, b},
		{"// note\n{\"grid\" : [[0,0,1,],[0,0,0],],}", a},
		{"id,grid,expected\nx,\"$A\",3\ny,$B,1\nz,\"$B\",", a + " id=x want=3", "!line 3", b + " id=z"},
		{`{"id":"x","grid":null}`, `!"grid" holds no list of rows id=x`},
		{`{"grid":[0,0,0,0]}`, "!holds no list of rows"},
		{`{"grid":$A,"expected":"many"}`, "!not an integer"},
		{`{"grid":$A,"expected":1.5}`, "!not an integer"},
		{`[{"id":1},{"grid":$A},null,{"gird":0},$B]`, "!holds no grid", a, "!null", "!holds no grid", b},
	})
}

func TestDamagedBracketsCostNoOtherGrid(t *testing.T) {
	check(t, [][]string{
		{"[[0,0,1],[0,2,0]]", `!line 1: row 2, cell 2 holds "2"`},
		{"[[NaN,0,1],\n[0,0,0],\n[0,0,0]]", `!line 1: row 1, cell 1 holds "NaN"`},
		{"[[2,2],[0,0],[0,0]]", `!holds "2"`},
		{"[[a,b],[0,0],[0,0]]", "!not part of a grid"},
		{"[[0,,1],[0,0]]", "!cell 2 is empty"},
		{"[[001,000],[000,000]]", `!holds "001"`},
		{"[[0,0],[],[0,0]]", "!row 2 has 0 cells"},
		{"[[0,0],null,[0,0]]", "!stands where row 2"},
		{"[[0,0],,[0,0]]", "!row 2 is missing"},
		{"[[0,0],[0,0},[0,0]]", `!holds "}"`},
		{`["0x1","000","000"]`, "!not strings of cells"},
		{`["001","000","0x0"]`, `!holds "x"`},
		{"[[0,0],[0,0]],[0,0],[0,0]]", "!a row follows the bracket"},
		{"[0,0],[0,0],[0,0]]\n$A", "!not part of a grid", a},
		{"[[0,0],[0,0,[0,0],[0,0]]\n$A", "!row 2 is not closed", a},
		{"[$A,[[0,0],[0,0],$B]", a, "!inside a grid", b},
		{"[$A,[[0,0],[0]],$B]", a, "!row 2 has 1", b},
		{"{\"id\":\"cut\n$A\n$B\nnot json\n$A", "!line 1", a, b, "!line 4", a},
		{"$B\n[5,[0,0]]", b, "!line 2"},
		{"[$A,$B", a, b, "!ends inside a list"},
		{"$A\nnot json\n{\"id\":1}\n[0,1]\n$B", a, "!line 2", "!line 3", "!line 4", b},
		{"[\n {\"grid\":$A},\n {\"grid\":[[0,0],[0\n {\"grid\":$B}\n]", a, "!inside a grid", b},
	})
}

// However a line of JSON Lines is cut short, it is one invalid record in its place.
func TestEveryCutOfALine(t *testing.T) {
	for _, line := range []string{"[[0,0,1],[0,0,0]]", `{"id": "x", "grid": [[0, 0, 1], [0, 0, 0]], "expected": 3}`} {
		good := describe(readAll(t, strings.NewReader(line), Options{})[0])
		for n := 1; n < len(line); n++ {
			text := line + "\n" + line[:n] + "\n" + line + "\n" + line + "\n" + line[:n]
			expect(t, text, readAll(t, strings.NewReader(text), Options{}), good, "!line 2", good, good, "!line 5")
			text = line[:n] + "\n" + line + "\n" + line
			records := slices.DeleteFunc(readAll(t, strings.NewReader(text), Options{}), func(r Record) bool { return r.Err != nil })
			expect(t, text, records, good, good)
		}
	}
}

func TestTables(t *testing.T) {
	check(t, [][]string{
		{"0, 0, 1\n0, 0, 0", a},
		{"\"0\",\"0\",\"1\"\n\"0\",\"0\",\"0\"\n,,\n", a},
		{"0,0;0,0;1,0\n0,0;0,0;0,00\n", a},
		{"\"0,0\",\"0,0\",\"1,0\"\n0,0,0\n", a},
		{"FALSE\tFALSE\tTRUE\nFALSE\tFALSE\tFALSE", a},
		{"sep=;\nPlan (2);;\n;;\n0;0;1;\n0;0;0;", a},
		{",,,\n,0,0,1\n,0,0,0", a},
		{"\t0 0 1\n\t0  0 0 ", a},
		{"a,b,c\n0,0,1\n0,0,0", a},
		{"0,1,2\n0,0,1\n0,0,0", a},
		{",0,1\n0,0,0\n1,1,0\n2,0,0", b},
		{"```\n,0.0,1.0,2.0\n\n0,0,0,1\n1,0,0,0\n```", a},
		{",a,b,c\n\n0,0,0,1\n1,0,0,0", a},
		{",a,b,c\nx,0,0,1\ny,0,0,0", a},
		{"\"\",\"V1\",\"V2\"\n\"1\",0,0\n\"2\",1,0\n\"3\",0,0", b},
		{"Unnamed: 0,0,1,2\n0,0,0,1\n1,0,0,0", a},
		{"   0  1  2\n0  0  0  1\n1  0  0  0", a},
		{"2 3\n001\n000\n3 2\n00\n10\n00", a, b},
		{"2\n2 3\n0 0 1\n0 0 0\n\n3\n0 0\n1 0\n0 0", a, b},
		{"10\n" + strings.Repeat("0000000000\n", 10), strings.Repeat("/0000000000", 10)[1:]},
		{"10\n00\n00", "10/00/00"},
		{"# exported 2020\n. . #\n. . .\nthe end", a},
		{"Grid 1\n001\n000\nGrid 2\n001\n000\n000", a, a + "/000"},
		{"0,0,1\n0,0,0\n\n0,0,1\n0,0,0\n \n\n0,0\n1,0\n0,0", a, a, b},
		{"0,0\n\n1,0\n0,0", b},
		{"0,0\n\n1,0\n\n0,0\n\n\n\n0,0,1\n\n0,0,0\n", b, a},
		{"```\n001\n000\n```", a},
	})
}

func TestTablesNeverDropOrSplitARow(t *testing.T) {
	check(t, [][]string{
		{"n/a,0,1\n0,0,0\n0,0,0", `!line 1: row 1, cell 1 holds "n/a"`},
		{"about 0,0\n0,0\n0,0", "!line 1"},
		{"NaN,NaN\n0,0\n0,0", "!line 1"},
		{"2,2,2\n0,0,0\n0,0,0", "!line 1"},
		{",0,0\n0,0,0\n0,0,0", "!different columns"},
		{",0,1\n0,0,0\n0,0,0", "!does not count up"},
		{",0,1,2\n0,0,0,0\n1,0,0,0\n2,,,", "!row 3 has 0 cells"},
		{"0,0,\n0,0,0\n0,0,0", "!row 2 has 3 cells"},
		{"0,0,0\n0,,0\n0,0,0", "!cell 2 is empty"},
		{"0,0,0\n0,0,0\n0,x,0", "!line 3"},
		{"0,0,0\n0,0,0\n0,0", "!line 3"},
		{"0x1\n000\n000", "!line 1"},
		{"XXXX\n....\n....", "!line 1"},
		{"S..#\n....\n....", "!line 1"},
		{"see 001\n000\n000", "!line 1"},
		{"00 1\n000\n000", "!line 1"},
		{"###\n000\n000", "!mixes"},
		{"0 0 ... 0\n0 0 ... 0", "!left out"},
		{"000\n000\noops\n000\n000", `!"oops" stands between rows`},
		{"Plan\n000\n000\noops\n000\n000\n000", `!"oops" stands between rows`},
		{"000\n000\n\n000", "!before the last row"},
		{"0,0\n0,0\n,\n0,0\n0,0\n0,0", "!a row is empty"},
		{"3\n000\n000", "!size line says [3]"},
		{"2 2\n00\n00\n00", "!size line"},
		{"0,1,2,3\n0,0,1\n0,0,0", "!header has 4 columns"},
		{"000\n0x0\n\n001\n000", "!line 2", a},
		{"just words", "!holds no grid"},
	})
}

func TestMapsAndPlainImages(t *testing.T) {
	check(t, [][]string{
		{"type octile\nheight 2\nwidth 3\nmap\nGST\n...\n\nwidth 2\nheight 3\nmap\n..\nW.\n..", a, b},
		{"height 2\nwidth 3\nmap\n..@\n...\n...", "!header says 2 rows, found 3"},
		{"height 2\nwidth 3\nmap\n..\n..", "!header says 3 columns"},
		{"height 2\nwidth 3\nmap\n..?\n...", `!line 4: row 1, cell 3 holds "?"`},
		{"P1 3 2 001000 P1 # two\n2 3\n0 0 1 0 0 0", a, b},
		{"P1 3 2 001000000", "!more data than the header"},
		{"P1 3 2 002000", "!not 0 or 1"},
		{"P2 3 2 255\n255 206 205\n254 254 254", a},
		{"P2 3 2 1\n1 1 0 1 1 1", a},
		{"P2 2 2 9\n1 1 10 1", "!above the header"},
		{"P1 3 2 001000 P7", a, "!not the mark of a PBM, PGM or PPM"},
	})
}

func TestOptions(t *testing.T) {
	read := func(text string, opts Options) []Record { return readAll(t, strings.NewReader(text), opts) }
	const wide = "00000000101\n11111111010\n00000000111"
	crop, err := parseCrop("1:,7:10")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "crop", read(wide, Options{Crop: crop}), "101/011")
	expect(t, "crop and invert", read(wide, Options{Crop: crop, Invert: true}), "010/100")
	expect(t, "crop outside", read("00\n00", Options{Crop: crop}), "!does not fit a 2x2 grid")
	expect(t, "threshold", read("P2 2 2 255 128 127 200 0", Options{Threshold: 128}), "01/01")
	expect(t, "format", read("00\n00", Options{Format: "map"}), "!stands where a map has")
	for _, bad := range []string{"", "1:2,0:5", "0:5", "0:0,0:5", "-1:5,0:5"} {
		if _, err := parseCrop(bad); err == nil {
			t.Errorf("parseCrop(%q) passed", bad)
		}
	}
}

func TestAHashAfterAValueBeginsAComment(t *testing.T) {
	cases := [][]string{
		{"$A # was $B\n$B#$A", a, b},
		{"$A, # was $B\n$A 2 # or $B\n$A #1 was $B", a, a, a},
		{`{"grid":$A} # was $B`, a},
		{"grid = $A;  # was $B\n", a},
		{"$A # Output: 5", a},
		{"Case #1: $A\nCase #2: $B Case #3: $A # not $B", a, b, a},
	}
	check(t, cases)
	for _, c := range cases { // a space keeps a grid from the scan
		c[0] = strings.ReplaceAll(grids.Replace(c[0]), "[[", "[ [")
	}
	check(t, cases)
	for text, isNoted := range map[string]bool{"$A # was $B": true, "$A # easy": false, "Case #1: $A": false} {
		r := must(OpenReader("g", strings.NewReader(grids.Replace(text)), Options{}))
		if records := slices.Collect(r.All()); len(records) != 1 || (r.Notes().Commented != Names{}) != isNoted {
			t.Errorf("%s has the notes %v", text, r.Notes())
		}
	}
}
