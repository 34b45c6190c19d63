package picture

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// maxPixels bounds a PNG, which is decoded whole, at up to eight bytes a pixel.
const maxPixels = 4096 * 4096

// ReadPNG reads one picture. Greys below the threshold are walls.
func ReadPNG(in *bufio.Reader, threshold int, out rowpack.Sink) error {
	// The first chunk is IHDR, which begins with the size; png.Decode refuses any other.
	if head, _ := in.Peek(24); len(head) == 24 && string(head[:4]) == "\x89PNG" {
		if string(head[12:16]) != "IHDR" {
			return png.FormatError("it does not begin with its header")
		}
		cols, rows := int(binary.BigEndian.Uint32(head[16:])), int(binary.BigEndian.Uint32(head[20:]))
		if err := rowpack.CheckHeader(rows, cols); err != nil {
			return err
		} else if rows*cols > maxPixels {
			return rowpack.Limit(fmt.Sprintf("a %dx%d PNG is over the size limit of %d pixels (convert it to PGM)", rows, cols, maxPixels))
		}
	}
	decoded, err := png.Decode(in)
	if err != nil {
		return err
	}
	img := decoded.(image.RGBA64Image) // every type that png.Decode returns is one
	size := img.Bounds().Size()
	var bits []byte
	var r rowpack.Row
	for y := range size.Y {
		r.Reset()
		for x := range size.X {
			// The luma of ITU-R BT.601, over a white background.
			c := img.RGBA64At(x, y)
			grey := (299*int(c.R)+587*int(c.G)+114*int(c.B))/1000 + 0xffff - int(c.A)
			r.Push(darker(grey, 0xffff, threshold))
		}
		bits = append(bits, r.Bits...)
	}
	g, err := grid.FromBits(size.Y, size.X, bits)
	return out(rowpack.Found{Grid: g, Err: err})
}
