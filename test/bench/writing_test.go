//go:build full

package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkLabel times label and run in turns, each from a file of JSON Lines to another.
func BenchmarkLabel(b *testing.B) {
	for _, c := range []struct {
		name               string
		side, grids, times int
		rounds             int
	}{{"100", 100, 50_000, 1, 7}, {"16", 16, 1_000_000, 1, 7}, {"10GB", 100, 20_000, 25, 1}} {
		b.Run(c.name, func(b *testing.B) {
			d := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1)
			path, out := d.Repeated(b, c.times), filepath.Join(b.TempDir(), "labelled.jsonl")
			medians(b, c.rounds, func(record func(string, float64)) {
				plain, label := run(b, "run", path).verifyRepeated(b, d, c.times), run(b, "label", path, "-o", out)
				run(b, "run", out).verifyRepeated(b, d, c.times)
				run(b, "check", out, "--stats")
				testenv.Check(b, os.Remove(out))
				record("grids/s", float64(c.times*c.grids)/label.took.Seconds())
				record("x-run", label.took.Seconds()/plain.took.Seconds())
				record("MB", label.megabytes())
				record("x-run-unwritten", run(b, "label", path, "-o", os.DevNull, "--format", "jsonl").took.Seconds()/plain.took.Seconds())
			})
		})
	}
}

// BenchmarkGen writes 10,000 grids of 100x100: plain ones, and ones of 20 to 30 rotations.
func BenchmarkGen(b *testing.B) {
	const count = 10_000
	medians(b, 5, func(record func(string, float64)) {
		plain, hard := run(b, "gen", "-n", "10000"), run(b, "gen", "-n", "10000", "--rotations", "20:30")
		var bfs oracle.BFS
		seen := map[grid.Hash]bool{}
		for rec := range testenv.Must(gridfile.Open([]string{hard.out.Name()}, gridfile.Options{})).All() {
			if rotations := bfs.Moves(oracle.Unpack(rec.Grid)) - 197; rotations >= 20 && rotations <= 30 {
				seen[rec.Grid.Hash()] = true
			}
		}
		if len(seen) != count {
			b.Fatalf("%d grids are different and hard enough", len(seen))
		}
		record("hard-s", hard.took.Seconds())
		record("x-plain", hard.took.Seconds()/plain.took.Seconds())
	})
}

// BenchmarkKept measures what grows with the rows: the hashes of --unique.
func BenchmarkKept(b *testing.B) {
	const count = 2_000_000
	cases := filepath.Join(b.TempDir(), "cases.jsonl")
	run(b, "gen", "-n", "2000000", "--size", "16", "--with-answers", "-o", cases)
	base := run(b, "run", cases, "--stats").megabytes()
	medians(b, 1, func(record func(string, float64)) {
		record("unique-B/row", (run(b, "run", cases, "--unique", "--stats").megabytes()-base)*(1<<20)/count)
		for _, ending := range []string{"csv", "parquet"} {
			label := run(b, "label", cases, "-o", cases+"."+ending)
			run(b, "check", cases+"."+ending, "--stats")
			record(ending+"-MB", label.megabytes())
			record(ending+"-grids/s", count/label.took.Seconds())
		}
	})
}
