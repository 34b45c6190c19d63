package bracket

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// FuzzBrackets checks that the fast paths change nothing: blocks of a few bytes
// are too small for the scan ahead.
func FuzzBrackets(f *testing.F) {
	samples, err := filepath.Glob("../testdata/inputs/*")
	if err != nil || len(samples) == 0 {
		f.Fatalf("no samples: %v", err)
	}
	for _, name := range samples {
		if data, err := os.ReadFile(name); err == nil && len(data) < 1000 {
			f.Add(data)
		}
	}
	f.Add([]byte(`{"id": 1, "grid": [[0, 0, 1], [1, 0, 0]]}` + "\n[[0,0,1],[1,0,0]]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(size int, strict bool) (got []string) {
			err := newParser(blockReader{in: bytes.NewReader(data), size: size}, keyed.Rules{}, Form{IsJSON: strict}, &queue{out: func(found rowpack.Found) error {
				expected, _ := json.Marshal(found.Expected) // a number cannot fail
				got = append(got, fmt.Sprintf("%q %s %q %v", found.ID, expected, found.Grid.PBM(), found.Err))
				return nil
			}}).run()
			return append(got, fmt.Sprint(err))
		}
		for _, strict := range []bool{true, false} {
			if whole, cut := read(blockSize, strict), read(11, strict); !slices.Equal(whole, cut) {
				t.Fatalf("in one block: %q\nin many: %q", whole, cut)
			}
		}
	})
}
