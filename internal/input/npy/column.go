package npy

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A Column is an array of an .npz beside the grids, which is read as a field of their records.
type Column struct {
	Shape []int
	// Fault says why its values cannot be read. Its shape is known all the same.
	Fault string

	array npyArray
	raw   []byte
}

// columnType also finds NumPy's strings, of characters and of bytes.
var columnType = rowpack.Pattern(`'descr':\s*'([<>|=]?)(b1|[iu][1248]|f[248]|[US]\d{1,7})'`)

// OpenColumn reads the header of an array of any shape.
func OpenColumn(in io.Reader) (*Column, error) {
	c := &Column{array: npyArray{in: bufio.NewReader(in)}}
	header, dims, err := c.array.readShape()
	if err != nil {
		return nil, err
	}
	for _, dim := range dims {
		n, err := strconv.ParseInt(dim, 10, 32)
		if err != nil {
			return nil, errLargeShape
		}
		c.Shape = append(c.Shape, int(n))
	}
	switch kind := columnType().FindSubmatch(header); {
	case kind == nil:
		c.Fault = "is an array of objects, times or records: save it as numbers or strings, as with astype(str)"
	case c.array.fortran && len(dims) > 1:
		c.Fault = "is an array in Fortran order: save numpy.ascontiguousarray of it"
	default:
		c.array.setType(kind)
	}
	return c, nil
}

// Stack returns the dimensions that the array has before those of a grid, if it has the shape of one or of several.
func (c *Column) Stack() (stack []int, isGrids bool) {
	shape := c.Shape
	if len(shape) > 2 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	return shape[:max(len(shape)-2, 0)], len(shape) >= 2
}

// Next reads the next value of a shape, which is the end of the column's own.
func (c *Column) Next(name string, shape []int) (field.Field, error) {
	const charactersPerValue = 4
	size, values := c.array.width, 1
	for _, n := range shape {
		if values *= max(n, 1); values*charactersPerValue > field.MaxBytes || size > field.MaxBytes/max(n, 1) {
			c.Fault = cmp.Or(c.Fault, field.TooLong)
			break
		}
		size *= n
	}
	if c.Fault != "" {
		return field.Field{Name: name, Fault: c.Fault}, nil
	}
	c.raw = slices.Grow(c.raw[:0], size)[:size]
	if _, err := io.ReadFull(c.array.in, c.raw); err != nil {
		return field.Field{}, fmt.Errorf("the array %.60q cannot be read to its end: %w", name, err)
	}
	return field.Field{Name: name, JSON: c.appendValue(nil, c.raw, shape)}, nil
}

func (c *Column) appendValue(b, raw []byte, shape []int) []byte {
	if len(shape) == 0 {
		return c.appendScalar(b, raw)
	}
	b = append(b, '[')
	for i := range shape[0] {
		if i > 0 {
			b = append(b, ',')
		}
		step := len(raw) / shape[0]
		b = c.appendValue(b, raw[i*step:][:step], shape[1:])
	}
	return append(b, ']')
}

func (c *Column) appendScalar(b, raw []byte) []byte {
	a := &c.array
	switch a.kind {
	case 'S':
		return field.AppendText(b, bytes.TrimRight(raw, "\x00"))
	case 'U':
		var text []byte
		for character := range slices.Chunk(raw, characterBytes) {
			text = utf8.AppendRune(text, rune(a.bitsOf(character)))
		}
		return field.AppendText(b, bytes.TrimRight(text, "\x00"))
	case 'b':
		return strconv.AppendBool(b, raw[0] != 0)
	case 'u':
		return strconv.AppendUint(b, a.bitsOf(raw), 10)
	case 'i':
		return strconv.AppendInt(b, a.signed(a.bitsOf(raw)), 10)
	}
	return appendFloat(b, a.number(a.bitsOf(raw)))
}

var pythonInfinities = strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity")

// appendFloat writes a number as Python does in JSON, so that a whole one still shows its type.
func appendFloat(b []byte, number float64) []byte {
	text := pythonInfinities.Replace(strconv.FormatFloat(number, 'g', -1, 64))
	if !strings.ContainsAny(text, ".eIN") {
		text += ".0"
	}
	return append(b, text...)
}
