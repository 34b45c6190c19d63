package input

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
)

func seed(f *testing.F) {
	for _, name := range must(filepath.Glob("testdata/*/*.*")) {
		if data := must(os.ReadFile(name)); len(data) < 1200 {
			f.Add(data)
		}
	}
	for _, write := range writers {
		f.Add(write(seeded.New(1).Random(3, 9, 0.3)))
	}
	f.Add([]byte("id,grid\n1,\"[[0,0],[0,0]]\"\n"))
}

// fuzzFormat checks that any input gives records, each a whole grid or an error.
func fuzzFormat(f *testing.F, format string) {
	seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		checkWhole(t, readAll(t, bytes.NewReader(data), Options{Format: format}))
	})
}

func checkWhole(t *testing.T, records []Record) {
	for i, rec := range records {
		if _, err := grid.FromPBM(rec.Grid.PBM()); (err == nil) != (rec.Err == nil) || rec.Index != i {
			t.Fatalf("record %d is %+v", i, rec)
		}
	}
	if len(records) == 0 {
		t.Fatal("no record")
	}
}

func FuzzAuto(f *testing.F)     { fuzzFormat(f, "auto") }
func FuzzTable(f *testing.F)    { fuzzFormat(f, "table") }
func FuzzMovingAI(f *testing.F) { fuzzFormat(f, "map") }
func FuzzPNM(f *testing.F)      { fuzzFormat(f, "pbm") }
func FuzzNPY(f *testing.F)      { fuzzFormat(f, "npy") }

// FuzzSymbols reads with each option that changes how text is cut into cells.
func FuzzSymbols(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, opts := range []Options{{Wall: "*,█,0", Free: "1,o"}, {Free: " ", Key: "level", Invert: true}} {
			checkWhole(t, readAll(t, bytes.NewReader(data), opts))
		}
	})
}

func FuzzSideFiles(f *testing.F) {
	f.Add([]byte("Case #1: 13\n-1\n"))
	f.Add([]byte("image: m.pgm\nnegate: 1\nfree_thresh: 0.2\n"))
	f.Fuzz(func(t *testing.T, side []byte) {
		all := append(files("1.in", "$A", "m.pgm", "P2 2 2 9 0 9 9 9"), packed{"1.out", side}, packed{"m.yaml", side})
		checkWhole(t, readAll(t, bytes.NewReader(tarred(all...)), Options{}))
	})
}

// Keeping fields must change no record, and give only JSON.
func FuzzFields(f *testing.F) {
	seed(f)
	for _, name := range must(filepath.Glob("testdata/*/*.parquet")) {
		f.Add(must(os.ReadFile(name)))
	}
	f.Add([]byte(`{"a":{"b":[1,{"maze":[[0,0],[0,0]],'c':(True,)}],"d":"x"},"e":NaN}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		plain, kept := readBytes(t, data, Options{}), readBytes(t, data, withFields())
		if !bytes.HasPrefix(data, []byte("PAR1")) && !slices.EqualFunc(plain, kept, func(a, b Record) bool { return describe(a) == describe(b) }) {
			t.Fatalf("the records differ")
		}
		for _, rec := range kept {
			for _, f := range rec.Fields {
				text := strings.NewReplacer("\x00", "0", "NaN", "0", "Infinity", "0").Replace(string(f.JSON))
				if f.Fault == "" && !json.Valid([]byte(text)) {
					t.Fatalf("%q is %q", f.Name, f.JSON)
				}
			}
		}
	})
}
