//go:build full

package bench

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/testenv"
)

type listRecord struct {
	Grid [][]int64 `parquet:"grid,list" parquet-element:",list"`
}

// BenchmarkParquet reads 100x100 grids from a list<list<int64>> column, in a dictionary and
// under Snappy as pyarrow writes it. Ours decodes pages ahead on other cores.
func BenchmarkParquet(b *testing.B) {
	d := testenv.NewDataset(b, "grids.pbm", 10_000, 100, 1)
	path := filepath.Join(b.TempDir(), "grids.parquet")
	writeLists(b, d.Path, path)
	perGrid := func(read func(check func(grid.Grid))) float64 {
		count, start := 0, time.Now()
		read(func(g grid.Grid) {
			if g.Hash() != d.Hashes[count] {
				b.Fatalf("grid %d is misread", count)
			}
			count++
		})
		if count != len(d.Hashes) {
			b.Fatalf("%d grids were read", count)
		}
		return float64(time.Since(start).Microseconds()) / float64(count)
	}
	medians(b, 3, func(record func(string, float64)) {
		own := perGrid(func(check func(grid.Grid)) {
			for rec := range testenv.Must(gridfile.Open([]string{path}, gridfile.Options{})).All() {
				check(rec.Grid)
			}
		})
		generic := perGrid(func(check func(grid.Grid)) { readGenerically(b, path, check) })
		record("µs/grid", own)
		record("generic-µs/grid", generic)
		record("x-generic", generic/own)
		record("run-MB", run(b, "run", path).verify(b, d).megabytes())
	})
}

func writeLists(b *testing.B, from, to string) {
	file := testenv.Must(os.Create(to))
	defer file.Close()
	w := parquet.NewGenericWriter[listRecord](file,
		parquet.DefaultEncodingFor(parquet.Int64, &parquet.RLEDictionary), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(2500))
	for rec := range testenv.Must(gridfile.Open([]string{from}, gridfile.Options{})).All() {
		rows := make([][]int64, rec.Grid.Rows())
		for r := range rows {
			rows[r] = make([]int64, rec.Grid.Cols())
			for c := range rows[r] {
				if rec.Grid.Wall(r, c) {
					rows[r][c] = 1
				}
			}
		}
		testenv.Must(w.Write([]listRecord{{rows}}))
	}
	testenv.Check(b, w.Close())
}

func readGenerically(b *testing.B, path string, check func(grid.Grid)) {
	file := testenv.Must(os.Open(path))
	defer file.Close()
	r, records := parquet.NewGenericReader[listRecord](file), make([]listRecord, 16)
	defer r.Close()
	for {
		n, err := r.Read(records)
		for _, record := range records[:n] {
			rows, cols := len(record.Grid), len(record.Grid[0])
			rowBytes := (cols + 7) / 8
			bits := make([]byte, rows*rowBytes)
			for r, row := range record.Grid {
				for c, cell := range row {
					bits[r*rowBytes+c/8] |= byte(cell) << (7 - c%8)
				}
			}
			check(testenv.Must(grid.FromBits(rows, cols, bits)))
		}
		if errors.Is(err, io.EOF) {
			return
		}
		testenv.Check(b, err)
	}
}
