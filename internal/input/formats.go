package input

import (
	"bufio"
	"bytes"
	"io"

	"github.com/snakeq/snakeq/internal/input/bracket"
	"github.com/snakeq/snakeq/internal/input/npy"
	"github.com/snakeq/snakeq/internal/input/picture"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/input/table"
	"github.com/snakeq/snakeq/internal/parquet/reader"
)

// A format is a row of the table below.
type format struct {
	name string
	// isBinary means that it is not decoded as text first.
	isBinary bool
	// streams means that its records can be read as they come, so the start of a slow stream is enough to tell it.
	streams bool
	// read is nil for Parquet, which cannot be read in order.
	read func(d decoder, c content) error
	// canCut reports whether a file can be read in ranges of this layout. It is nil if none can.
	layout Layout
	canCut func(d decoder, head []byte, file *io.SectionReader) bool
}

// A content is the bytes of an entry, once it has been unpacked and its text is UTF-8.
type content struct {
	in     *bufio.Reader
	head   []byte
	ready  rowpack.Ready
	format string
}

// formats has the values of Options.Format, in the order of the help.
var formats []format

// The table is filled here because it refers to itself: a cell of CSV may hold any format.
func init() {
	formats = []format{
		{name: "json", streams: true, read: decoder.readJSON, layout: Lines, canCut: decoder.hasLines},
		{name: "jsonl", streams: true, read: decoder.readJSON, layout: Lines, canCut: decoder.hasLines},
		{name: "brackets", read: decoder.readBrackets},
		{name: "csv", read: decoder.readTable},
		{name: "tsv", read: decoder.readTable},
		{name: "table", read: decoder.readTable},
		{name: "map", read: decoder.readMap},
		{name: "pbm", streams: true, read: decoder.readPNM},
		{name: "pgm", streams: true, read: decoder.readPNM},
		{name: "png", isBinary: true, read: decoder.readPicture},
		{name: "npy", isBinary: true, read: decoder.readNumPy, layout: Stack, canCut: decoder.isStack},
		{name: "ppm", streams: true, read: decoder.readPNM},
		{name: "bmp", isBinary: true, read: decoder.readPicture},
		{name: "gif", isBinary: true, read: decoder.readPicture},
		{name: "parquet", isBinary: true, layout: Groups, canCut: decoder.hasGroups},
	}
}

// Formats returns the values of Options.Format.
func Formats() []string {
	names := []string{"auto"}
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// formatNamed returns the zero format for a name that the table lacks.
func formatNamed(name string) format {
	for _, f := range formats {
		if f.name == name {
			return f
		}
	}
	return format{}
}

func (d decoder) readJSON(c content) error {
	return bracket.Read(c.in, c.ready, d.rules, bracket.Form{IsJSON: true, IsLines: d.isNamedLines()}, d.out)
}

func (d decoder) readBrackets(c content) error {
	form := bracket.Form{HasDrawing: !d.rules.IsForced && table.HasDrawing(c.head, d.rules.Symbols)}
	return bracket.Read(c.in, c.ready, d.rules, form, d.out)
}

func (d decoder) readMap(c content) error     { return table.ReadMovingAI(c.in, d.rules.Symbols, d.out) }
func (d decoder) readPNM(c content) error     { return picture.ReadPNM(c.in, c.ready, d.pictures, d.out) }
func (d decoder) readPicture(c content) error { return picture.Read(c.in, c.format, d.pictures, d.out) }

func (d decoder) readNumPy(c content) error {
	isEmpty := true
	err := npy.Read(c.in, d.arrayRules(), func(found rowpack.Found) error {
		isEmpty = false
		return d.out(found)
	})
	if isEmpty && err == nil {
		d.onEmpty(nil)
	}
	return err
}

func (d decoder) readTable(c content) error {
	if header, found := d.recordHeader(c.head); found {
		return header.Read(c.in, c.head, d.readCell, d.out)
	}
	return table.Read(c.in, d.rules, d.out)
}

func (d decoder) openParquet(whole *io.SectionReader) (*reader.File, error) {
	return reader.Open(whole, whole.Size(), d.rules, d.readCell)
}

func (d decoder) readParquet(whole *io.SectionReader, start, end int64) error {
	file, err := d.openParquet(whole)
	if err != nil {
		return err
	}
	if file.Groups() == 0 {
		d.onEmpty(file.Columns())
	}
	return file.Read(start, end, d.out)
}

func (decoder) hasLines(head []byte, _ *io.SectionReader) bool {
	return !isUTF16(head) && bracket.LooksLikeLines(bytes.TrimPrefix(head, []byte(rowpack.BOM)))
}

func (d decoder) isStack(head []byte, file *io.SectionReader) bool {
	return npy.IsStack(head, file.Size(), d.arrayRules())
}

// hasGroups is false for a damaged file, so that its fault is told once, by whoever reads it whole.
func (d decoder) hasGroups(_ []byte, file *io.SectionReader) bool {
	table, err := d.openParquet(file)
	return err == nil && table.Groups() > 1
}
