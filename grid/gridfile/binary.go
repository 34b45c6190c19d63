package gridfile

import (
	"bytes"
	"cmp"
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
	workbookAdvice = "it is a workbook or another office document: save the sheet as CSV"
	pictureAdvice  = ": convert it to PNG"
	arrayAdvice    = ": write the array with numpy.save"
	packedAdvice   = ": unpack it, or pack it with gzip, zstd or zip"
	tableAdvice    = ": write it as Parquet, CSV or JSON Lines"
)

// unreadForms are known by what they begin with.
var unreadForms = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", workbookAdvice},
	{"\xff\xd8\xff", "it is a JPEG picture" + pictureAdvice},
	{"RIFF", "it is a WebP picture or another RIFF file" + pictureAdvice},
	{"II*\x00", "it is a TIFF picture" + pictureAdvice},
	{"MM\x00*", "it is a TIFF picture" + pictureAdvice},
	{"P7\n", "it is a PAM picture" + pictureAdvice},
	{"%PDF-", "it is a PDF: copy the grid into a text file"},
	{"{\\rtf", "it is rich text: save it as plain text"},
	{"\x89HDF", "it is HDF5" + arrayAdvice},
	{"MATLAB 5.0 MAT", "it is a MAT file: write the matrix with writematrix"},
	{"MATLAB 7.3 MAT", "it is a MAT file: write the matrix with writematrix"},
	{"\x80\x02", "it is a Python pickle" + arrayAdvice},
	{"\x80\x03", "it is a Python pickle" + arrayAdvice},
	{"\x80\x04", "it is a Python pickle" + arrayAdvice},
	{"\x80\x05", "it is a Python pickle" + arrayAdvice},
	{"RDX", "it is R data: write the matrix with write.csv"},
	{"X\n\x00\x00", "it is R data: write the matrix with write.csv"},
	{"ARROW1", "it is Arrow or Feather" + tableAdvice},
	{"\xff\xff\xff\xff", "it is an Arrow stream" + tableAdvice},
	{"Obj\x01", "it is Avro" + tableAdvice},
	{"SQLite format 3", "it is an SQLite database" + tableAdvice},
	{"PARE", "it is encrypted Parquet: write it without encryption"},
	{"BZh", "it is packed with bzip2" + packedAdvice},
	{"\xfd7zXZ", "it is packed with xz" + packedAdvice},
	{"7z\xbc\xaf", "it is packed with 7-Zip" + packedAdvice},
	{"Rar!", "it is packed with RAR" + packedAdvice},
	{"\x04\x22\x4d\x18", "it is packed with LZ4" + packedAdvice},
	{"version https://git-lfs", `it is only a pointer of Git LFS: fetch the file with "git lfs pull"`},
}

// knownForm says what an unread form is and what to do, or returns "".
func knownForm(head []byte) string {
	for _, form := range unreadForms {
		// A short word may also begin a text.
		isWord := len(form.magic) <= 4 && len(bytes.TrimFunc([]byte(form.magic), unicode.IsLetter)) == 0
		if bytes.HasPrefix(head, []byte(form.magic)) && (!isWord || hasControls(head)) {
			return form.advice
		}
	}
	return ""
}

func adviceFor(head []byte) string {
	return cmp.Or(knownForm(head), "it is binary, in no format that snakeq reads")
}
