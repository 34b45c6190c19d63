package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestGenBuildsHardCases(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var bfs oracle.BFS
	snakeq(t, dir, 0, "gen", "-n", "400", "--size", "2:30", "--rotations", "3:9", "--with-answers", "-o", "hard.parquet")
	snakeq(t, dir, 0, "gen", "-n", "400", "--size", "2:9x10:30", "--walls", "0.5", "--solvable", "--with-answers", "-o", "dense.jsonl.gz")
	for name, want := range map[string]string{"hard.parquet": "map[4:true 6:true 8:true]", "dense.jsonl.gz": "map[0:true 2:true"} {
		rotations, grids, sizes := map[int]bool{}, map[string]bool{}, map[int]bool{}
		for rec := range testenv.Must(gridfile.Open([]string{filepath.Join(dir, name)}, gridfile.Options{})).All() {
			g := rec.Grid
			if moves := bfs.Moves(oracle.Unpack(g)); moves < 0 || moves != *rec.Expected || rec.ID != fmt.Sprint("seed1-", rec.Index) {
				t.Fatalf("%s has %+v, whose answer is %d", name, rec, moves)
			}
			rotations[*rec.Expected-(g.Rows()+g.Cols()-3)], grids[string(g.PBM())], sizes[g.Cols()] = true, true, true
		}
		if !strings.HasPrefix(fmt.Sprint(rotations), want) || len(grids) < 395 || len(sizes) < 20 {
			t.Errorf("%s has %d different grids of %d widths, with the rotations %v", name, len(grids), len(sizes), rotations)
		}
	}
}

func TestGenFollowsTheEnding(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	answers := func(name string) string {
		return snakeq(t, dir, 0, "run", "--fields", "hash,outcome,moves", name).Out.String()
	}
	beginnings := map[string]string{
		".npy": "\x93NUMPY", ".jsonl.gz": "\x1f\x8b", ".pbm.zst": "\x28\xb5", ".csv": "grid\n", ".parquet": "PAR1", ".txt": "[[",
	}
	for _, command := range []string{"gen -n 30 --size 9x17 --seed 5 --walls 0.2", "gen -n 5 --maze --size 40"} {
		printed := snakeq(t, dir, 0, strings.Fields(command)...).Out.String()
		testenv.Check(t, os.WriteFile(filepath.Join(dir, "printed.json"), []byte(printed), 0o600))
		want := answers("printed.json")
		for ending, beginning := range beginnings {
			name := "g" + ending
			snakeq(t, dir, 0, strings.Fields(command+" -o "+name)...)
			if data := string(testenv.Must(os.ReadFile(filepath.Join(dir, name)))); !strings.HasPrefix(data, beginning) {
				t.Errorf("%s begins with %.8q", name, data)
			}
			if answers(name) != want {
				t.Errorf("%s has other grids than %q prints", name, command)
			}
		}
	}
}
