package input

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

// drawn has the grid a, in two colours.
func drawn[I interface {
	image.Image
	Set(x, y int, c color.Color)
}](img I, free, wall color.Color) I {
	for i := range 6 {
		img.Set(i%3, i/3, free)
	}
	img.Set(2, 0, wall)
	return img
}

var threeByTwo = image.Rect(0, 0, 3, 2)

func asPNG(img image.Image) []byte {
	var out bytes.Buffer
	return must(&out, png.Encode(&out, img)).Bytes()
}

func asGIF(frames ...*image.Paletted) []byte {
	var out bytes.Buffer
	return must(&out, gif.EncodeAll(&out, &gif.GIF{Image: frames, Delay: make([]int, len(frames))})).Bytes()
}

func asBMP(img image.Image) []byte {
	var out bytes.Buffer
	return must(&out, bmp.Encode(&out, img)).Bytes()
}

func readBytes(t *testing.T, data []byte, opts Options) []Record {
	return readAll(t, bytes.NewReader(data), opts)
}

func TestPictures(t *testing.T) {
	plain := drawn(image.NewPaletted(threeByTwo, color.Palette{color.White, color.Black}), color.White, color.Black)
	still := asPNG(plain)
	frame := append([]byte("\x00\x00\x00\x04fdAT"), 0, 0, 0, 1)
	animated := slices.Concat(still[:len(still)-12], binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame[4:])), still[len(still)-12:])
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"gif": {asGIF(plain), []string{a}}, "bmp": {asBMP(drawn(image.NewRGBA(threeByTwo), color.White, color.Black)), []string{a}},
		"ppm":       {[]byte("P6 3 2 255\n" + strings.Repeat("\xff", 6) + "\x00\x10\x00" + strings.Repeat("\xff", 9)), []string{a}},
		"plain ppm": {[]byte("P3 3 2 9 9 9 9 9 9 9 0 0 0 9 9 9 9 9 9 9 9 9"), []string{a}},
		"joined":    {slices.Concat(still, []byte("\n"), asGIF(plain), asBMP(plain), still, []byte("junk")), []string{a, a, a, a}},
		"frames":    {asGIF(plain, plain), []string{"!several frames"}}, "animated png": {animated, []string{"!several frames"}},
		"cut":      {slices.Concat(still, still[:40]), []string{a, "!cut short"}},
		"huge gif": {[]byte("GIF89a\xff\x3f\xff\x3f\x00\x00\x00"), []string{"!size limit"}},
	} {
		expect(t, name, readBytes(t, c.data, Options{}), c.want...)
	}
}

func TestMasks(t *testing.T) {
	for name, data := range map[string][]byte{
		"png": asPNG(drawn(image.NewGray(threeByTwo), color.Gray{}, color.Gray{Y: 1})), "png16": asPNG(drawn(image.NewGray16(threeByTwo), color.Gray16{}, color.Gray16{Y: 1})),
		"bmp": asBMP(drawn(image.NewRGBA(threeByTwo), color.Gray{}, color.Gray{Y: 1})), "pgm": []byte("P2 3 2 255 0 0 1 0 0 0"),
	} {
		expect(t, name, readBytes(t, data, Options{}), "!--wall 1 --free 0")
		for _, opts := range []Options{{Wall: "1", Free: "0"}, {Wall: "1"}, {Free: "0"}} {
			expect(t, name, readBytes(t, data, opts), a)
		}
		expect(t, name, readBytes(t, data, Options{Wall: "2", Free: "0"}), "!row 1, pixel 3 is 1")
	}
}

func TestAPictureWithStrongColoursIsRefusedUntilAFlagSettlesThem(t *testing.T) {
	const refused = "!row 1, pixel 3 is #ff0000"
	red := asPNG(drawn(image.NewRGBA(threeByTwo), color.White, color.RGBA{R: 255, A: 255}))
	expect(t, "red", readBytes(t, red, Options{}), refused)
	expect(t, "with a symbol", readBytes(t, red, Options{Wall: "*"}), refused)
	expect(t, "named", readBytes(t, red, Options{Wall: "#FF0000"}), a)
	expect(t, "by greys", readBytes(t, red, Options{Threshold: 128}), a)
	expect(t, "pink", readBytes(t, []byte("P3 2 2 255 255 180 180 255 255 255 255 255 255 255 255 255"), Options{}), "!#ffb4b4")

	marked := []byte("P3 3 2 255 0 255 0 255 255 255 0 0 0 255 255 255 255 255 255 255 0 0")
	expect(t, "marked", readBytes(t, marked, Options{}), "!--wall '#000000'")
	expect(t, "as advised", readBytes(t, marked, Options{Wall: "#000000"}), a)

	tinted := asPNG(drawn(image.NewRGBA(threeByTwo), color.RGBA{255, 250, 235, 255}, color.RGBA{20, 20, 40, 255}))
	expect(t, "tinted", readBytes(t, tinted, Options{}), a)
}

func TestNumPyAxesAndValues(t *testing.T) {
	array := func(descr, shape, data string) []byte { return append(npyHeader(descr, "False", shape), data...) }
	const cells = "\x00\x00\x01\x00\x00\x00"
	expect(t, "one channel", readBytes(t, array("|u1", "2, 3, 1", cells), Options{}), a)
	expect(t, "bool", readBytes(t, array("|b1", "2, 3", "\x00\x00\x02\x00\x00\x00"), Options{}), a)
	expect(t, "own", readBytes(t, array("|i1", "2, 3", "\x05\x00\xff\x00\x00\x05"), Options{Wall: "-1", Free: "5"}), a)
	expect(t, "swapped", readBytes(t, array("<f2", "2, 3", "\x00\x3c\x00\x3c\x00\x00\x00\x3c\x00\x3c\x00\x3c"), Options{Wall: "0", Free: "1"}), a)
	zeros := strings.Repeat("\x00", 200)
	for shape, size := range map[string]int{"2, 5, 3": 30, "2, 5, 4": 40, "1, 2, 5, 2": 20} {
		expect(t, shape, readBytes(t, array("|u1", shape, zeros[:size]), Options{}), "!picture's channels")
	}
	narrow := "000/000/000/000/000"
	expect(t, "stack", readBytes(t, array("|u1", "2, 5, 3", zeros[:30]), Options{Format: "npy"}), narrow, narrow)

	npz := zipped(packed{"path.npy", array("|u1", "2, 2", zeros[:4])}, packed{"maze.npy", array("|u1", "2, 3", cells)})
	expect(t, "npz", readBytes(t, npz, Options{}), a)
	expect(t, "npz by key", readBytes(t, npz, Options{Key: "path"}), "00/00")
}

func TestBinaryFilesAreNeverText(t *testing.T) {
	const inside = "\n[[0,0,1],[0,0,0]]\n001\n000\n"
	for start, advice := range map[string]string{
		"\x80\x04\x95": "numpy.save", "SQLite format 3\x00": "SQLite", "%PDF-1.4": "PDF", "\xd0\xcf\x11\xe0": "save the sheet as CSV", "\xff\xd8\xff\xe0": "convert it to PNG",
		"ARROW1\x00\x00": "Parquet", "BZh9\x01": "bzip2", "MATLAB 5.0 MAT-file": "writematrix", "version https://git-lfs.github.com/spec/v1": "git lfs pull",
		"{\\rtf1": "rich text", "[\x01\x02": "binary", "\x01\x00\x01\x00": "binary", "PAR1\x15\x00": "does not end as Parquet",
		strings.Repeat("text ", 200) + strings.Repeat("\x00", 99): "binary",
	} {
		expect(t, start, readBytes(t, []byte(start+inside), Options{}), "!"+advice)
	}
	sheet := packed{"xl/worksheets/sheet1.xml", []byte(inside)}
	expect(t, "xlsx", readBytes(t, zipped(packed{"[Content_Types].xml", nil}, packed{"_rels/.rels", nil}, sheet), Options{}), "!save the sheet as CSV")
	expect(t, "ods", readBytes(t, zipped(packed{"mimetype", nil}, packed{"content.xml", nil}), Options{}), "!save the sheet as CSV")
	check(t, [][]string{{"$A\n\x00\x00\x00\n$B", a, "!line 2", b}, {"Caf\xe9 plan\n001\n000", a}, {"PARENT\n001\n000", a}})
}

func TestPaddingAndSkippableFrames(t *testing.T) {
	first, second, zeros := gzipped([]byte("001\n")), gzipped([]byte("000\n")), make([]byte, 700)
	expect(t, "padded", readBytes(t, slices.Concat(first, zeros, second, zeros), Options{}), a)
	expect(t, "joined", readBytes(t, slices.Concat(first, second), Options{}), a)
	expect(t, "junk", readBytes(t, slices.Concat(first, second, zeros, []byte("some more junk")), Options{}), "!invalid header")
	for kind := range byte(16) {
		frame := []byte{0x50 + kind, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9}
		expect(t, "zstd", readBytes(t, slices.Concat(frame, zstdEncoder.EncodeAll([]byte("001\n000"), nil), frame), Options{}), a)
	}
}
