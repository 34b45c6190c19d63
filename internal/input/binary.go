package input

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"unicode"
)

// hasControls reports whether data has bytes that no text has: one near its start, or many.
// Escape and the end mark of DOS are text.
func hasControls(data []byte) bool {
	const start, many = 512, 16
	count := 0
	for i, c := range data {
		if c >= ' ' || c >= '\t' && c <= '\r' || c == 0x1a || c == 0x1b {
			continue
		}
		count++
		if i < start || count == many {
			return true
		}
	}
	return false
}

const (
	workbookAdvice    = "it is a workbook or another office document: save the sheet as CSV"
	pictureAdvice     = ": convert it to PNG"
	arrayAdvice       = ": write the array with numpy.save"
	compressionAdvice = ": decompress it, or compress it with gzip, zstd or zip"
	tableAdvice       = ": write it as Parquet, CSV or JSON Lines"
)

// An unreadForm is a format that snakeq can name, but not read.
type unreadForm struct {
	magic, advice string
	isData        bool // and no document
}

// unreadForms are known by what they begin with.
var unreadForms = []unreadForm{
	{"\xd0\xcf\x11\xe0", workbookAdvice, false},
	{"\xff\xd8\xff", "it is a JPEG picture" + pictureAdvice, true},
	{"RIFF", "it is a WebP picture or another RIFF file" + pictureAdvice, false},
	{"II*\x00", "it is a TIFF picture" + pictureAdvice, true},
	{"MM\x00*", "it is a TIFF picture" + pictureAdvice, true},
	{"P7\n", "it is a PAM picture" + pictureAdvice, true},
	{"%PDF-", "it is a PDF: copy the grid into a text file", false},
	{"{\\rtf", "it is rich text: save it as plain text", false},
	{"\x89HDF", "it is HDF5" + arrayAdvice, true},
	{"MATLAB 5.0 MAT", "it is a MAT file: write the matrix with writematrix", true},
	{"MATLAB 7.3 MAT", "it is a MAT file: write the matrix with writematrix", true},
	{"\x80\x02", "it is a Python pickle" + arrayAdvice, true},
	{"\x80\x03", "it is a Python pickle" + arrayAdvice, true},
	{"\x80\x04", "it is a Python pickle" + arrayAdvice, true},
	{"\x80\x05", "it is a Python pickle" + arrayAdvice, true},
	{"RDX", "it is R data: write the matrix with write.csv", true},
	{"X\n\x00\x00", "it is R data: write the matrix with write.csv", true},
	{"ARROW1", "it is Arrow or Feather" + tableAdvice, true},
	{"\xff\xff\xff\xff", "it is an Arrow stream" + tableAdvice, true},
	{"ORC", "it is ORC" + tableAdvice, true},
	{"Obj\x01", "it is Avro" + tableAdvice, true},
	{"SQLite format 3", "it is an SQLite database" + tableAdvice, true},
	{"PARE", "it is encrypted Parquet: write it without encryption", true},
	{"BZh", "it is compressed with bzip2" + compressionAdvice, true},
	{"\xfd7zXZ", "it is compressed with xz" + compressionAdvice, true},
	{"7z\xbc\xaf", "it is compressed with 7-Zip" + compressionAdvice, true},
	{"Rar!", "it is compressed with RAR" + compressionAdvice, true},
	{"\x04\x22\x4d\x18", "it is compressed with LZ4" + compressionAdvice, true},
	{"\xff\x06\x00\x00sNaPpY", "it is compressed with Snappy" + compressionAdvice, true},
	{"version https://git-lfs", `it is only a pointer of Git LFS: fetch the file with "git lfs pull"`, true},
}

// formOf returns the zero form for a head that it does not know.
func formOf(head []byte) unreadForm {
	for _, form := range unreadForms {
		// A short word may also begin a text.
		isWord := len(form.magic) <= 4 && len(bytes.TrimFunc([]byte(form.magic), unicode.IsLetter)) == 0
		if bytes.HasPrefix(head, []byte(form.magic)) && (!isWord || hasControls(head)) {
			return form
		}
	}
	return unreadForm{}
}

func adviceFor(head []byte) string {
	if start := head[:min(len(head), 8)]; bytes.Count(start, []byte{0}) == 4 && !hasControls(bytes.ReplaceAll(start, []byte{0}, nil)) {
		return cmp.Or(formOf(head).advice, "it is binary, or UTF-16 without a byte order mark: save such a text as UTF-8")
	}
	return cmp.Or(formOf(head).advice, "it is binary, in no format that snakeq reads")
}

// dataExtensions are those of data that may hold grids, in a form that snakeq does not read.
var dataExtensions = strings.Fields(".xz .lzma .lz .bz2 .tbz2 .txz .lz4 .lzo .br .snappy .sz .deflate .z .7z .rar " +
	".arrow .feather .ipc .orc .avro .lance .tfrecord .tfrecords .msgpack .h5 .hdf5 .mat .rds .rdata .pkl .pickle .pt .safetensors " +
	".sqlite .xls .xlsx .ods " + strings.Join(unreadPictures, " "))

// unreadPictures are those of such data that is a picture.
var unreadPictures = strings.Fields(".jpg .jpeg .webp .tif .tiff .avif .heic .jxl .pam")

// errUnreadData marks the error of a file that is data, and so must not be skipped like a note.
var errUnreadData = errors.New("data that cannot be read")
