package gridfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/seeded"
)

func seed(f *testing.F) {
	for _, name := range must(filepath.Glob("testdata/inputs/*")) {
		if data := must(os.ReadFile(name)); len(data) < 1000 {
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
		records := readAll(t, bytes.NewReader(data), Options{Format: format})
		for i, rec := range records {
			if _, err := grid.FromPBM(rec.Grid.PBM()); (err == nil) != (rec.Err == nil) || rec.Index != i {
				t.Fatalf("record %d is %+v", i, rec)
			}
		}
		if len(records) == 0 {
			t.Fatal("no record")
		}
	})
}

func FuzzAuto(f *testing.F)     { fuzzFormat(f, "auto") }
func FuzzTable(f *testing.F)    { fuzzFormat(f, "table") }
func FuzzMovingAI(f *testing.F) { fuzzFormat(f, "map") }
func FuzzPNM(f *testing.F)      { fuzzFormat(f, "pbm") }
func FuzzNPY(f *testing.F)      { fuzzFormat(f, "npy") }
