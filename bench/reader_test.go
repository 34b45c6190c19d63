package bench

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/seeded"
	"github.com/snakeq/snakeq/internal/testenv"
)

// BenchmarkReader reads 100x100 grids from memory, on all cores.
func BenchmarkReader(b *testing.B) {
	const count = 2000
	for _, form := range []struct {
		name, line string
		replace    []string
	}{
		{"compact", "%s\n", nil},
		{"python", `{"id": "case", "grid": %s}` + "\n", []string{",", ", "}},
		{"indented", "%s\n", []string{",", ",\n    "}},
		{"csv", "%s\n\n", []string{"],[", "\n", "[", "", "]", ""}},
	} {
		b.Run(form.name, func(b *testing.B) {
			var text []byte
			var want []grid.Grid
			for source := seeded.New(1); len(want) < count; {
				g := source.Random(100, 100, 0.1)
				text = fmt.Appendf(text, form.line, strings.NewReplacer(form.replace...).Replace(string(seeded.AppendJSON(nil, g))))
				want = append(want, g)
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, err := gridfile.Open([]string{"-"}, gridfile.Options{Stdin: bytes.NewReader(text)})
				testenv.Check(b, err)
				right := 0
				for rec := range r.All() {
					if bytes.Equal(rec.Grid.PBM(), want[rec.Index].PBM()) {
						right++
					}
				}
				if right != count {
					b.Fatalf("%d grids are right", right)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/grid")
		})
	}
}
