package bracket

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// Texts of these pieces put every kind of token before and after a grid that the scan can find.
var pieces = []string{
	"[[0,0],[0,1]]", "[[0,0],[0,1]]", "[[0, 0, 1], [1, 0, 0]]", "[[0,2],[0,0]]", "[0,1]", `{"id":1,"grid":[[0,0],[1,0]]}`, `{"maze":`, `"expected":3`,
	"\n", "\n", "\n", "\r\n", " ", " ", ",", ";", "[", "]", "{", "}", "(", ")", "#", " # ", "#1", "Case #2: ", "//", "/*", "*/", "'", `"`, ":",
	"Output: 5", "grid = ", "x", "int", "7", "0", "null", strings.Repeat("[", maxDepth),
}

// writeRecords adds lines that are flat records, or nearly so.
func writeRecords(rng *rand.Rand, text *strings.Builder) {
	pick := func(all ...string) string { return all[rng.IntN(len(all))] }
	for range 1 + rng.IntN(3) {
		pairs := []string{pick(`"grid"`, `"grid"`, `"Maze"`, `"cells"`) + pick(":", ": ") + pick("[[0,0],[0,1]]", "[[0, 0, 1], [1, 0, 0]]", "[[0,1],[1,1],[0,0]]")}
		for range rng.IntN(4) {
			value := pick("7", "-1", "0", "2.0", "-0.5", `"a b"`, `"é"`, `""`, `"12"`, "true", "null", "false")
			if rng.IntN(6) == 0 {
				value = pick("07", "1.", "-", "1e3", "nulls", `"0 0 1"`, `"00\n01"`, `"[[0,0],[1,0]]"`, "[[1,1],[0,0]]", "{}", `"<br>"`, ":1", "=1", `"a`, "1 ", "'a'", "\"\xff\"")
			}
			if rng.IntN(5) == 0 {
				value = fmt.Sprintf(pick("[%s]", "[%s,1]", `{"k":%s}`, `{"grid":%s,"id":2}`, `[[0,0],{"maze":%s}]`, "[[[[[%s]]]]]", "[%s,]", "[%s}", "{%s}", "[ %s]"), value)
			}
			pair := pick(`"id"`, `"id"`, `"expected"`, `"answer"`, `"note"`, `"note"`, `""`, `"map"`, `"a\"b"`) + pick(":", ": ") + value
			pairs = slices.Insert(pairs, rng.IntN(len(pairs)+1), pair)
		}
		text.WriteString(pick("\n", "\n", "\n", " ") + "{" + strings.Join(pairs, pick(",", ", ")) + pick("}", "}", "}", "}", ",}", "} # [1]", "},[0,1]", ""))
	}
}

func TestRecordsDoNotDependOnBlocksOrOnTheScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(1210, 1))
	texts := 50_000
	if testing.Short() {
		texts = 3000
	}
	for range texts {
		var text strings.Builder
		for range rng.IntN(12) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		if rng.IntN(2) == 0 {
			writeRecords(rng, &text)
		}
		strict, keep := rng.IntN(2) == 0, []string{"", "*"}[rng.IntN(2)]
		read := func(size int) (got []string) {
			commented := false
			rules := keyed.Rules{KeepFields: keep, KeepGrid: text.Len()%2 == 0, OnComment: func() { commented = true }}
			err := newParser(blockReader{in: strings.NewReader(text.String()), size: size}, rules, Form{IsJSON: strict}, &queue{out: func(f rowpack.Found) error {
				got = append(got, fmt.Sprintf("%q %d %q %v %v", f.ID, *cmp.Or(f.Expected, new(-9)), f.Grid.PBM(), f.Fields, f.Err))
				return nil
			}}).run()
			return append(got, fmt.Sprint(err, commented))
		}
		want := read(blockSize)
		for _, size := range []int{5, 14 + rng.IntN(60)} { // the first is too small for the scan
			if got := read(size); !slices.Equal(got, want) {
				t.Fatalf("%q, as JSON: %v\nin one block: %q\nin blocks of %d: %q", &text, strict, want, size, got)
			}
		}
	}
}
