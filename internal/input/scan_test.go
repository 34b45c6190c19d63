package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
)

// This file tests the fast paths of Parquet and NumPy.

// readBothWays fails unless Parquet gives the same records with its fast paths as without.
func readBothWays(t *testing.T, data []byte, opts Options) (fast []Record) {
	t.Helper()
	var described [2][]string
	for i, noScan := range []bool{true, false} {
		r := must(openBytes("g.parquet", len(data), bytes.NewReader(data), opts))
		r.rules.NoScan = noScan
		fast = slices.Collect(r.All())
		for _, rec := range fast {
			described[i] = append(described[i], describe(rec))
		}
	}
	for i := range max(len(described[0]), len(described[1])) {
		if plain, scanned := described[0][i:], described[1][i:]; len(plain) == 0 || len(scanned) == 0 || plain[0] != scanned[0] {
			t.Fatalf("with %+v, record %d is %.200q, and on the plain path %.200q", opts, i, scanned[:min(1, len(scanned))], plain[:min(1, len(plain))])
		}
	}
	return fast
}

// spoil makes a grid null, empty or ragged, or gives it a cell that is null or other.
func spoil[T any](rng *rand.Rand, rows [][]*T, other T) [][]*T {
	row := rng.IntN(len(rows))
	switch cell := rng.IntN(len(rows[row])); rng.IntN(8) {
	case 0:
		return nil
	case 1:
		return rows[:rng.IntN(2)]
	case 2:
		rows[row] = nil
	case 3:
		rows[row] = rows[row][:cell]
	case 4:
		rows[row] = append(rows[row], rows[row][0])
	case 5:
		rows[row][cell] = nil
	default:
		rows[row][cell] = &other
	}
	return rows
}

// mixedParquet has sound grids among spoilt ones. sound has the first kind, by their places.
func mixedParquet[T any](rng *rand.Rand, node parquet.Node, free, wall, other T, asRows func([][]*T) []*string) (data []byte, sound map[int]grid.Grid) {
	var records []map[string]any
	source, side, spoilt := seeded.New(rng.Uint64()), 1+rng.IntN(70), rng.IntN(3)*rng.IntN(4)
	sound = map[int]grid.Grid{}
	for i := range 1 + rng.IntN(120) {
		g := source.Random(2+rng.IntN(side), 2+rng.IntN(side), rng.Float64()*rng.Float64())
		rows := cellsOf(g, &free, &wall)
		if rng.IntN(8) < spoilt {
			rows = spoil(rng, rows, other)
		} else {
			sound[i] = g
		}
		if records = append(records, map[string]any{"grid": rows}); asRows != nil {
			records[i]["grid"] = asRows(rows)
		}
	}
	node = parquet.Optional(parquet.List(parquet.Optional(node)))
	if asRows == nil {
		node = parquet.Optional(parquet.List(node))
	}
	return asParquet(records, parquet.NewSchema("", parquet.Group{"grid": node}), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1+rng.IntN(2)),
		parquet.PageBufferSize(64<<rng.IntN(14)), parquet.MaxRowsPerRowGroup(1+rng.Int64N(150))), sound
}

func joinRows(rows [][]*string) (texts []*string) {
	for _, row := range rows {
		var text *string
		for _, cell := range row {
			if text == nil {
				text = new(string)
			}
			if cell != nil {
				*text += *cell
			}
		}
		texts = append(texts, text)
	}
	return texts
}

func TestTheScannerGivesTheRecordsOfThePlainPath(t *testing.T) {
	for seed := range uint64(240) {
		rng := rand.New(rand.NewPCG(seed, 3))
		in := func(node parquet.Node, third encoding.Encoding) parquet.Node {
			return parquet.Encoded(node, []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.RLEDictionary, third}[rng.IntN(4)])
		}
		alphabet := []struct {
			free, wall string
			opts       Options
		}{
			{".", "#", Options{}}, {"0", "1", Options{}}, {" ", "#", Options{Free: " "}}, {"o", "x", Options{Free: "o", Wall: "x"}},
			{"1", "0", Options{Free: "1", Wall: "0"}}, {"#", ".", Options{Free: "#", Wall: "."}}, {".", "█", Options{Wall: "█"}},
		}[rng.IntN(7)]
		text, other := in(parquet.String(), &parquet.DeltaByteArray), []string{"S", "E", "7", "0", "#", " ", ",", `"`, "é"}[rng.IntN(9)]
		var data []byte
		var sound map[int]grid.Grid
		var opts Options
		switch seed % 6 {
		case 0:
			data, sound = mixedParquet(rng, in(parquet.Int(64), &parquet.DeltaBinaryPacked), int64(0), 1, 7, nil)
		case 1:
			data, sound = mixedParquet(rng, in(parquet.Int(32), &parquet.DeltaBinaryPacked), int32(1), 255, 0, nil)
			opts = Options{Free: "1", Wall: "255"}
		case 2:
			data, sound = mixedParquet(rng, parquet.Encoded(parquet.Leaf(parquet.BooleanType), []encoding.Encoding{&parquet.Plain, &parquet.RLE}[rng.IntN(2)]), false, true, true, nil)
		case 3:
			data, sound = mixedParquet(rng, text, alphabet.free, alphabet.wall, other, nil)
			opts = alphabet.opts
		default:
			data, sound = mixedParquet(rng, text, alphabet.free, alphabet.wall, other, joinRows)
			opts = alphabet.opts
		}
		records := readBothWays(t, data, opts)
		for i, g := range sound {
			if i >= len(records) || describe(records[i]) != describe(Record{Grid: g}) {
				t.Fatalf("seed %d: record %d of %d is misread", seed, i, len(records))
			}
		}
	}
}

func TestEachPageOfParquetHasItsChecksumVerified(t *testing.T) {
	var all []grid.Grid
	for source := seeded.New(1); len(all) < 700; {
		all = append(all, source.Random(16, 16, 0.5))
	}
	write := encoded(parquet.Int(64), int64(0), 1, &parquet.RLEDictionary)
	data := write(rand.New(rand.NewPCG(1, 1)), all, []parquet.WriterOption{parquet.PageBufferSize(4096), parquet.Compression(&parquet.Uncompressed)})
	pages := must(must(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).RowGroups()[0].ColumnChunks()[1].OffsetIndex())
	if pages.NumPages() < 10 {
		t.Fatalf("the grids have %d pages", pages.NumPages())
	}
	for page := range pages.NumPages() {
		damaged := slices.Clone(data)
		damaged[pages.Offset(page)+pages.CompressedPageSize(page)-1] ^= 1
		records := readBothWays(t, damaged, Options{})
		if last := len(records) - 1; last > int(pages.FirstRowIndex(page)) || !strings.Contains(describe(records[last]), "checksum is wrong") {
			t.Errorf("with page %d damaged, record %d is %s", page, last, describe(records[last]))
		}
	}
}

// failingFile fails from an offset on, but for the footer.
type failingFile struct {
	io.ReaderAt
	from, to int64
}

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > f.from && offset < f.to {
		return 0, errors.New("the disk has failed")
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestAFailedReadAheadShiftsNoRecord(t *testing.T) {
	type record struct {
		ID   int      `parquet:"id"`
		Grid []string `parquet:"grid,list"`
	}
	var records []record
	for i := range 12_000 {
		records = append(records, record{i, []string{"000000", "000000"[i%2:]}})
	}
	data := asParquet(records, parquet.PageBufferSize(8192), parquet.Compression(&parquet.Uncompressed))
	chunk := must(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).Metadata().RowGroups[0].Columns[1].MetaData
	from := chunk.DataPageOffset + chunk.TotalCompressedSize*2/3
	got := slices.Collect(must(openBytes("g", len(data), failingFile{bytes.NewReader(data), from, from + 1}, Options{})).All())
	if len(got) < 100 || !errors.Is(got[len(got)-1].Err, ErrRead) {
		t.Fatalf("the last of %d records is %+v", len(got), got[len(got)-1])
	}
	for _, rec := range got[:len(got)-1] {
		if rec.ID != fmt.Sprint(rec.Index) {
			t.Fatalf("record %d has the id %s", rec.Index, rec.ID)
		}
	}
}

func TestNumPyInEveryWidthAndOrder(t *testing.T) {
	types := []struct {
		name  string
		width int
		one   uint64
	}{{"|u1", 1, 1}, {"|b1", 1, 1}, {"<i2", 2, 1}, {">i4", 4, 1}, {"<i8", 8, 1}, {"<f4", 4, 0x3f800000}, {">f8", 8, 0x3ff0000000000000}}
	for seed := range uint64(200) {
		rng, source := rand.New(rand.NewPCG(seed, 4)), seeded.New(seed)
		kind, isFortran, count, rows, cols := types[rng.IntN(len(types))], rng.IntN(4) == 0, 5+rng.IntN(3), 5+rng.IntN(40), 5+rng.IntN(40)
		if seed%50 == 0 {
			rows, cols = 190, 200 // more than is read at once
		}
		cells, want := make([]byte, count*rows*cols*kind.width), make([]string, count)
		for i := range want {
			g, badCell := source.Random(rows, cols, 0.4), rng.IntN(3*rows*cols)
			want[i] = describe(Record{Grid: g})
			for cell := range rows * cols {
				row, col, place, value := cell/cols, cell%cols, i*rows*cols+cell, uint64(0)
				if cell == badCell && kind.name != "|b1" {
					value, want[i] = kind.one+1, fmt.Sprintf("!row %d, cell %d holds", row+1, col+1)
				} else if g.Wall(row, col) {
					value = kind.one
				}
				if isFortran {
					place = i + count*(row+rows*col)
				}
				stored := binary.LittleEndian.AppendUint64(nil, value)[:kind.width]
				if kind.name[0] == '>' {
					slices.Reverse(stored)
				}
				copy(cells[place*kind.width:], stored)
			}
		}
		header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%d, %d, %d)}\n", kind.name, map[bool]string{false: "False", true: "True"}[isFortran], count, rows, cols)
		data := slices.Concat(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), []byte(header), cells)
		expect(t, fmt.Sprint("seed ", seed), readBytes(t, data, Options{}), want...)
	}
}
