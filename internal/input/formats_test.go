package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/internal/input/npy"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// text writes a grid with a header (a format for cols and rows), two cell symbols, and separators.
func text(header, free, wall, cellSep, rowSep, footer string) func(grid.Grid) []byte {
	return func(g grid.Grid) []byte {
		out := []byte(strings.NewReplacer("COLS", fmt.Sprint(g.Cols()), "ROWS", fmt.Sprint(g.Rows())).Replace(header))
		for r := range g.Rows() {
			for c := range g.Cols() {
				if g.Wall(r, c) {
					out = append(out, wall...)
				} else {
					out = append(out, free...)
				}
				if c+1 < g.Cols() {
					out = append(out, cellSep...)
				}
			}
			if r+1 < g.Rows() {
				out = append(out, rowSep...)
			}
		}
		return append(out, footer...)
	}
}

func npyHeader(descr, order, shape string) []byte {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, order, shape)
	return append(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(dict))), dict...)
}

func npyWriter(descr, one string, fortran bool) func(grid.Grid) []byte {
	return func(g grid.Grid) []byte {
		out := npyHeader(descr, map[bool]string{true: "True", false: "False"}[fortran], fmt.Sprint(g.Rows(), ", ", g.Cols()))
		for i := range g.Rows() * g.Cols() {
			if !fortran && g.Wall(i/g.Cols(), i%g.Cols()) || fortran && g.Wall(i%g.Rows(), i/g.Rows()) {
				out = append(out, one...)
			} else {
				out = append(out, make([]byte, len(one))...)
			}
		}
		return out
	}
}

func writePNG(g grid.Grid) []byte {
	img := image.NewNRGBA(image.Rect(0, 0, g.Cols(), g.Rows())) // free cells stay transparent
	for i := range g.Rows() * g.Cols() {
		if g.Wall(i/g.Cols(), i%g.Cols()) {
			img.Set(i%g.Cols(), i/g.Cols(), color.Gray{Y: 205})
		} else if i%2 == 0 {
			img.Set(i%g.Cols(), i/g.Cols(), color.Gray{Y: 206})
		}
	}
	var out bytes.Buffer
	return must(&out, png.Encode(&out, img)).Bytes()
}

// writers that end in a blank line or in binary data may be repeated in one file.
var writers = map[string]func(grid.Grid) []byte{
	"json":      text("[[", "0", "1", ",", "],[", "]]\n"),
	"record":    text(`{"id": 1, "grid": [[`, "0", "1", ", ", "], [", "]]}\n"),
	"indented":  text("[\n [\n  ", "0.0", "1.0", ",\n  ", "\n ],\n [\n  ", "\n ]\n]\n"),
	"booleans":  text("[[", "false", "true", ",", "],[", "]]\n"),
	"strings":   text(`["`, "0", "1", "", `","`, "\"]\n"),
	"quoted":    text(`{"input":"grid = [[`, "0", "1", ",", `],\n[`, "]]\"}\n"),
	"numpy":     text("[[", "0", "1", " ", "]\n [", "]]\n"),
	"java":      text("int[][] g = new int[][]{{", "0", "1", ", ", "},\r\n{", "}};\r\n"),
	"rust":      text("let g = vec![vec![", "0", "1", ", ", "], vec![", "]];\n"),
	"csv":       text("", "0", "1", ",", "\r\n", "\r\n\r\n"),
	"semicolon": text("Title\n", `"0,0"`, `"1,0"`, ";", ";\n", ";\n\n"),
	"tsv":       text("", "0", "1", "\t", "\r", "\r\r"),
	"sized":     text("ROWS COLS\n", "0", "1", " ", "\n", "\n"),
	"digits":    text("", "0", "1", "", "\n", "\n\n"),
	"art":       text("", ".", "#", "", "\n", "\n\n"),
	"map":       text("type octile\nheight ROWS\nwidth COLS\nmap\n", ".", "@", "", "\n", "\n"),
	"P1":        text("P1\nCOLS ROWS\n", "0", "1", "", "\n", "\n"),
	"P2":        text("P2\nCOLS ROWS\n15\n", "15", "3", " ", "\n", "\n"),
	"P4":        grid.Grid.PBM,
	"P5":        text("P5\nCOLS ROWS\n255\n", "\xfe", "\n", "", "", ""),
	"P5 wide":   text("P5\nCOLS ROWS\n65535\n", "\xff\x00", "\x00\xff", "", "", ""),
	"npy bool":  npyWriter("|b1", "\x01", true),
	"npy int":   npyWriter(">i2", "\x00\x01", false),
	"npy float": npyWriter("<f4", "\x00\x00\x80\x3f", true),
	"png":       writePNG,
}

type packed struct {
	name string
	data []byte
}

func zipped(members ...packed) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		must(must(w.Create(m.name)).Write(m.data))
	}
	return must(&out, w.Close()).Bytes()
}

func tarred(members ...packed) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		must(must(w, w.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data))})).Write(m.data))
	}
	return must(&out, w.Close()).Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(data))
	return must(&out, w.Close()).Bytes()
}

var zstdEncoder = must(zstd.NewWriter(nil))

var wrappers = []func([]byte) []byte{
	bytes.Clone,
	gzipped,
	func(data []byte) []byte { return zstdEncoder.EncodeAll(data, nil) },
	func(data []byte) []byte { return zipped(packed{"m", data}) },
	func(data []byte) []byte { return gzipped(tarred(packed{"m", data})) },
}

// A choppy reader returns reads of random sizes.
type choppy struct {
	io.Reader
	rng *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), 1+c.rng.IntN(300))]) }

func TestEveryFormatGivesTheSameHash(t *testing.T) {
	for name, write := range writers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			seed := rapid.Uint64().Draw(t, "seed")
			source, side := seeded.New(seed), rapid.IntRange(2, 70)
			var data []byte
			var want []grid.Hash
			for range rapid.IntRange(1, 3).Draw(t, "grids") {
				cropped := source.Random(side.Draw(t, "rows")+1, side.Draw(t, "cols")+2, rapid.Float64Range(0, 1).Draw(t, "walls"))
				g := must(transform(cropped, rowpack.Marks{}, &Options{Crop: Crop{Top: 1, Right: cropped.Cols() - 2}})) // walls in the corners too
				data, want = append(data, write(g)...), append(want, g.Hash())
				if name == "png" {
					break
				}
			}
			if name[0] != 'P' && !strings.HasPrefix(name, "npy") && name != "png" && rapid.Bool().Draw(t, "utf16") {
				data = must(unicode.UTF16(seed%2 == 0, unicode.UseBOM).NewEncoder().Bytes(data))
			}
			data = wrappers[rapid.IntRange(0, len(wrappers)-1).Draw(t, "wrapper")](data)
			r := must(openPaths([]string{"-"}, Options{Stdin: choppy{bytes.NewReader(data), rand.New(rand.NewPCG(seed, 0))}}))
			n := 0
			for rec := range r.All() {
				if rec.Err != nil || rec.Index != n || n >= len(want) || rec.Grid.Hash() != want[n] {
					t.Fatalf("record %d of %d is %s", n, len(want), describe(rec))
				}
				n++
			}
			if n != len(want) {
				t.Fatalf("%d records, want %d", n, len(want))
			}
		}))
	}
}

func TestNumPyStacks(t *testing.T) {
	read := func(descr, order, shape, data string) []Record {
		return readAll(t, bytes.NewReader(append(npyHeader(descr, order, shape), data...)), Options{})
	}
	expect(t, "C", read("|u1", "False", "2, 1, 2, 2", "\x00\x01\x00\x00\x01\x01\x01\x00"), "01/00", "11/10")
	expect(t, "Fortran", read("|u1", "True", "2, 2, 2", "\x00\x01\x00\x01\x01\x01\x00\x00"), "01/00", "11/10")
	expect(t, "Fortran 4-D", read("|u1", "True", "2, 2, 2, 2", "\x00\x01"+strings.Repeat("\x00", 14)), "00/00", "00/00", "10/00", "00/00")
	expect(t, "value", read("|i1", "False", "2, 2, 2", "\x00\xff\x00\x00\x01\x01\x01\x00"), "!row 1, cell 2 holds -1", "11/10")
	expect(t, "-0.0", read(">f2", "False", "2, 2", "\x80\x00\x3c\x00\x00\x00\x00\x00"), "01/00")
	expect(t, "short", read("|u1", "False", "2, 2, 2", "\x00\x01\x00\x00\x01"), "01/00", "!ends inside grid 2 of 2")
	expect(t, "flat", read("|u1", "False", "4,", "\x00\x00\x00\x00"), "!fewer than two dimensions")
	expect(t, "object", read("|O", "False", "2, 2", ""), "!type is not bool")
}
