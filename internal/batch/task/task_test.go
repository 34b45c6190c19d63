package task

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/solver"
)

// What version 1 stored. Every later release must read these bytes; never change them.
const (
	chunkV1 = "5351430102620667656ed80402203236393964656539666632386631353606581250340a3320320a2000001250340a3320320a2000070a612e7a6970026d0802780108066261640102620000"
	rowsV1  = "53515201062e070a612e7a6970026d0802780108066261640102620000004366ee18048a07a5ebf3264aaa96aba76082bb383aee8791a7215ae9dbdfa504060204044452004366ee18048a07a5ebf3264aaa96aba76082bb383aee8791a7215ae9dbdfa504060204044452"
)

func sample(t testing.TB) (Packed, []Row) {
	g, err := grid.FromCells([][]int{{0, 0, 1}, {0, 0, 0}})
	if err != nil {
		t.Fatal(err)
	}
	answer := Answer{Hash: g.Hash(), Rows: 2, Cols: 3, Result: solver.Result{Outcome: solver.Solved, Moves: 2, Path: "DR"}, Cached: true}
	rows := []Row{
		{Label{Source: "a.zip", Member: "m", Index: 4, ID: "x", Expected: new(-1)}, answer},
		{Label{Source: "a.zip", Member: "m", Index: 5, Error: "bad"}, Answer{}},
		{Label{Source: "b"}, answer},
	}
	var b Builder
	b.Start(nil)
	b.Add(rows[0].Label, g)
	b.Add(rows[1].Label, grid.Grid{})
	b.Add(rows[2].Label, g)
	return b.Pack(Header{Batch: "b", Generation: "gen", Number: 300, Paths: true}), rows
}

func unhex(t testing.TB, s string) []byte {
	data, err := hex.DecodeString(s)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVersion1(t *testing.T) {
	packed, want := sample(t)
	var c Chunk
	// The header holds the digest, which a resume of a stored batch must compute again.
	if err := c.Decode(unhex(t, chunkV1)); err != nil || c.Header != packed.Header || len(c.Grids) != 2 || c.Grids[1].Hash() != want[2].Hash {
		t.Fatalf("the chunk reads as %+v, %v", c, err)
	}
	for _, data := range [][]byte{unhex(t, rowsV1), AppendRows(nil, c.Labels, []Answer{want[0].Answer, want[2].Answer})} {
		if got, err := DecodeRows(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("the rows read as %+v, %v", got, err)
		}
	}
	if got, err := DecodeHeader(unhex(t, chunkV1)[:len(c.Append(nil))]); err != nil || got != c.Header {
		t.Errorf("the task's payload reads as %+v, %v", got, err)
	}
}

// What version 2 stored, likewise.
const shardV2 = "5351530202620667656e0e062061396533356461373032633833613361808020120818696e7075742d666f726d61740a6a736f6e6c127468726573686f6c64063130300c696e7665727408747275650863726f700e313a302c303a350412642f612e6a736f6e6c00020a6c696e6573808080808040030a8080808040003074686520666f6c64657220686f6c6473206e6f2067726964000000000000122e2f612e6a736f6e6c0a656d707479"

const objectV2 = "535153020262000000206233323430626163326235663535313700000002026b00040001000000062265221073333a2f2f622f6b"

const describedV2 = "535153020262000000203666353266393262396535626332656500000c0863726f7010313a2d312c303a30066b6579086d617a650877616c6c06782c32086672656502200e696e636c756465082a2e696e0e6578636c756465066f6c640608312e696e001a000000000000000401160a6d2e70676d001000000000008003020012672e7061727175657400000c67726f757073880e00d804b00908312e696e0a6d2e70676d12672e70617271756574"

// received returns a shard as a worker has it.
func received(s Shard) Shard {
	s.Files = slices.Clone(s.Files)
	for i := range s.Files {
		s.Files[i].InWholeSeconds = true
	}
	return s
}

func TestAShardHasTheExactTimesOfItsFiles(t *testing.T) {
	at := func(modified time.Time) Packed {
		return Shard{Files: []File{{Part: input.Part{Source: "a", Stamp: storage.Stamp{Modified: modified}}}}}.Pack()
	}
	digests := map[string]bool{}
	for _, modified := range []time.Time{{}, time.Unix(0, 0), time.Unix(0, 1), time.Unix(-5, 0), time.Unix(1<<34, 7)} {
		got, err := DecodeShard(at(modified).Payload)
		if err != nil {
			t.Fatal(err)
		}
		if stamp := got.Files[0].Stamp; !stamp.Modified.Equal(modified) || !stamp.InWholeSeconds || digests[got.Digest] {
			t.Errorf("%v gives the stamp %+v, and the digest %s", modified, stamp, got.Digest)
		}
		digests[got.Digest] = true
	}
}

func TestVersion2(t *testing.T) {
	want := Shard{
		Batch: "b", Generation: "gen", Number: 7, Last: 9, Paths: true, NoCache: true, PageBytes: 1 << 18,
		Options: input.Options{Format: "jsonl", Threshold: 100, Invert: true, Crop: input.Crop{Top: 1, Right: 5}},
		Files: []File{
			{Part: input.Part{Source: "./a.jsonl", Stamp: storage.Stamp{Size: 1 << 40, Ends: 1<<64 - 2}, Walked: true, Layout: "lines", Start: 5, End: 1 << 33}, Path: "d/a.jsonl"},
			{Part: input.Part{Source: "empty", Err: errors.New("the folder holds no grid")}},
		},
	}
	packed := want.Pack()
	want.Digest = packed.Digest // a resume of a stored batch must compute it again
	data := unhex(t, shardV2)
	if got, err := DecodeShard(data); err != nil || !reflect.DeepEqual(got, received(want)) {
		t.Errorf("the shard reads as %+v, %v; it is now written as %x", got, err, packed.Payload)
	}
	for n := range data {
		if _, err := DecodeShard(data[:n]); err == nil {
			t.Errorf("%d bytes passed for a shard", n)
		}
	}
	if _, err := DecodeShard(bytes.Replace(data, []byte("invert"), []byte("mirror"), 1)); !errors.Is(err, ErrNewer) {
		t.Errorf("an unknown option gave %v", err)
	}
	object := Shard{Batch: "b", Files: []File{{Part: input.Part{Source: "s3://b/k", Stamp: storage.Stamp{Size: -1, ETag: `"e"`}}, Path: "k"}}}
	object.Digest = object.Pack().Digest
	if got, err := DecodeShard(unhex(t, objectV2)); err != nil || !reflect.DeepEqual(got, received(object)) {
		t.Errorf("the shard of an object reads as %+v, %v; it is now written as %x", got, err, object.Pack().Payload)
	}
	described := Shard{
		Batch: "b", Options: input.Options{Key: "maze", Wall: "x,2", Free: " ", Include: "*.in", Exclude: "old", Crop: input.Crop{Top: 1, Bottom: -1}},
		Files: []File{
			{Part: input.Part{Source: "1.in", Walked: true, Included: true, Side: input.Side{Answers: []int{-1, 11}}}, Path: "1.in"},
			{Part: input.Part{Source: "m.pgm", Side: input.Side{Threshold: 192, Negate: true}}, Path: "m.pgm"},
			{Part: input.Part{Source: "g.parquet", Stamp: storage.Stamp{Size: 900}, Layout: "groups", Start: 300, End: 600}, Path: "g.parquet"},
		},
	}
	described.Digest = described.Pack().Digest
	if got, err := DecodeShard(unhex(t, describedV2)); err != nil || !reflect.DeepEqual(got, received(described)) {
		t.Errorf("the shard with side files reads as %+v, %v; it is now written as %x", got, err, described.Pack().Payload)
	}
	if got, err := ParseClosing("3 4000 4002 1"); err != nil || got != (Closing{Pages: 3, Rows: 4000, Lines: 4002, Continues: true}) {
		t.Errorf("the closing reads as %+v, %v", got, err)
	}
}

const writtenV3 = "535157036c5351530202620267000420633631346333363565343361663336340000000210642f612e6a736f6e000000120e00000c612e6a736f6e066f7574026b0e612e6a736f6e6c0c392031303030"

func TestVersion3(t *testing.T) {
	w := Written{
		Shard: Shard{Batch: "b", Generation: "g", NoCache: true, Files: []File{{Part: input.Part{Source: "a.json", Stamp: storage.Stamp{Size: 9, Ends: 7}}, Path: "d/a.json"}}},
		Dir:   "out", DirID: "k", Outputs: []Output{{"a.jsonl", "9 1000"}},
	}
	w.Digest = w.Pack().Digest
	w.Shard = received(w.Shard)
	data := unhex(t, writtenV3)
	if got, err := DecodeWritten(data); err != nil || !reflect.DeepEqual(got, w) {
		t.Errorf("the task reads as %+v, %v; it is now written as %x", got, err, w.Pack().Payload)
	}
	for n := range data {
		if _, err := DecodeWritten(data[:n]); err == nil {
			t.Errorf("%d bytes passed for a task", n)
		}
	}
}

func TestDamagedAndNewerDataIsRefused(t *testing.T) {
	chunk, rows := unhex(t, chunkV1), unhex(t, rowsV1)
	for n := range chunk {
		if new(Chunk).Decode(chunk[:n]) == nil {
			t.Errorf("%d bytes passed for a chunk", n)
		}
	}
	for n := range rows {
		if _, err := DecodeRows(rows[:n]); err == nil {
			t.Errorf("%d bytes passed for rows", n)
		}
	}
	chunk[len(chunkMagic)]++
	if err := new(Chunk).Decode(chunk); !errors.Is(err, ErrNewer) {
		t.Errorf("version 2 gave %v", err)
	}
}

func FuzzStoredFormats(f *testing.F) {
	f.Add(unhex(f, chunkV1))
	f.Add(unhex(f, rowsV1))
	f.Add(unhex(f, shardV2))
	f.Add(unhex(f, writtenV3))
	f.Add([]byte("solved 2 2 3 DR"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c Chunk
		if c.Decode(data) == nil && len(c.Grids) > c.Count {
			t.Errorf("%d grids in a chunk of %d", len(c.Grids), c.Count)
		}
		if rows, err := DecodeRows(data); err == nil && len(rows) > len(data) {
			t.Errorf("%d rows from %d bytes", len(rows), len(data))
		}
		if s, err := DecodeShard(data); err == nil && len(s.Files) > len(data) {
			t.Errorf("%d files from %d bytes", len(s.Files), len(data))
		}
		if w, err := DecodeWritten(data); err == nil && len(w.Outputs) != len(w.Files) {
			t.Errorf("%d outputs of %d files", len(w.Outputs), len(w.Files))
		}
		var a, again Answer
		a.UseEntry(string(data), true)
		if again.UseEntry(string(a.AppendEntry(nil)), true); again != a {
			t.Errorf("the entry %q reads as %+v, and then as %+v", data, a, again)
		}
	})
}

func TestTheLineOfAnErrorIsStoredInItsText(t *testing.T) {
	for text, line := range map[string]int{"line 7: bad": 7, "line 7: in a string: line 2: bad": 7, "line 07: bad": 0, "line 7": 0, "7: bad": 0, "row 1: line 2: bad": 0} {
		rows, err := DecodeRows(AppendRows(nil, []Label{{Error: text}}, nil))
		if err != nil || rows[0].Line != line || rows[0].ErrorText() != text {
			t.Errorf("%q reads as %+v, %v", text, rows, err)
		}
	}
	label, _ := LabelOf(&input.Record{Err: fault.Content{Line: 3, Cause: "too deep", GivenUp: "the file"}})
	if label.Line != 3 || label.ErrorText() != "line 3: too deep; the rest of the file is given up" {
		t.Errorf("the label is %+v", label)
	}
}
