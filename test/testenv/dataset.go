package testenv

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/oracle"
)

// A Dataset is a file of seeded grids with 10% walls, and their right answers.
type Dataset struct {
	Path   string
	Hashes []grid.Hash
	Moves  []int
}

// NewDataset writes square grids as JSON Lines, or as PBM if name ends in ".pbm".
// The answers come from plain BFS.
func NewDataset(t testing.TB, name string, count, side int, seed uint64) *Dataset {
	t.Helper()
	var bfs oracle.BFS
	return NewDatasetBy(t, name, count, side, seed, func(g grid.Grid) int { return bfs.Moves(oracle.Unpack(g)) })
}

// NewDatasetBy is NewDataset with another source of answers, for sizes where BFS takes too long.
func NewDatasetBy(t testing.TB, name string, count, side int, seed uint64, moves func(grid.Grid) int) *Dataset {
	t.Helper()
	d := &Dataset{Path: filepath.Join(t.TempDir(), name)}
	f, err := os.Create(d.Path)
	Check(t, err)
	defer f.Close()
	out, source := bufio.NewWriterSize(f, 1<<20), seeded.New(seed)
	var line []byte
	for range count {
		g := source.Random(side, side, 0.1)
		d.Hashes, d.Moves = append(d.Hashes, g.Hash()), append(d.Moves, moves(g))
		if filepath.Ext(name) == ".pbm" {
			line = g.PBM()
		} else {
			line = append(seeded.AppendJSON(line[:0], g), '\n')
		}
		_, _ = out.Write(line) // Flush reports it
	}
	Check(t, out.Flush())
	return d
}

// A Row is a line of snakeq's results.
type Row struct {
	Source, Member, ID, Hash, Outcome, Path, Error string
	Index, Rows, Cols                              int
	Moves, Expected                                *int
	Cached                                         bool

	// A labelled record has these.
	Grid      json.RawMessage
	Rotations int
}

// Decode reads JSON Lines, and refuses fields that T lacks.
func Decode[T any](t testing.TB, r io.Reader) (all []T) {
	t.Helper()
	d := json.NewDecoder(r)
	for d.DisallowUnknownFields(); d.More(); {
		var v T
		Check(t, d.Decode(&v))
		all = append(all, v)
	}
	return all
}

// IsRight reports whether a row has the answer to the grid at its index.
func (d *Dataset) IsRight(r Row) bool {
	return r.Index < len(d.Moves) && r.Hash == d.Hashes[r.Index].String() &&
		r.Moves != nil && *r.Moves == d.Moves[r.Index] && (r.Outcome == "solved") == (*r.Moves > 0)
}

// Verify checks that results has every row right, once and in order. It returns how many were cached.
func (d *Dataset) Verify(t testing.TB, results io.Reader) (cached int) {
	t.Helper()
	rows := Decode[Row](t, results)
	if len(rows) != len(d.Moves) {
		t.Fatalf("%d rows, want %d", len(rows), len(d.Moves))
	}
	for i, r := range rows {
		if r.Index != i || !d.IsRight(r) {
			t.Fatalf("row %d is %+v, want %d moves and hash %s", i, r, d.Moves[i], d.Hashes[i])
		}
		if r.Cached {
			cached++
		}
	}
	return cached
}

// A Status is a line of snakeq's status.
type Status struct {
	Batch, State, Priority, Created, Error, Waiting string
	Mismatched                                      int
	Total, Done, Cached, Invalid                    int
	CacheFailed                                     int `json:"cache_failed"`
	Bytes                                           int64
	BytesDone                                       int64 `json:"bytes_done"`
	CacheFull                                       int   `json:"cache_full"`
	Files                                           int
	FilesDone                                       int `json:"files_done"`
	Output, Behind, Finished, Submitter             string
	SecondsLeft                                     int `json:"seconds_left"`
}
