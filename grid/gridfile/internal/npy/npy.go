// Package npy reads grids from NumPy arrays.
package npy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

const (
	Magic        = "\x93NUMPY"
	maxNPYHeader = 64 << 10
	// A stack in Fortran order is interleaved, so all of it is held, as bits.
	maxFortranBytes = 64 << 20
	maxFortranGrids = 1 << 20
)

// ErrFlatArray lets the labels that an .npz holds beside its grids be skipped.
var ErrFlatArray = errors.New("the array has fewer than two dimensions, so it is no grid")

// Rules say how arrays are read.
type Rules struct {
	Symbols *rowpack.Symbols
	// NoChannels means that a short last axis is a grid's columns, and not a picture's colours.
	NoChannels bool
}

// An npyArray is a NumPy array whose last two dimensions are rows and columns.
type npyArray struct {
	Rules
	in         *bufio.Reader
	kind       byte // b, i, u or f
	width      int
	bigEndian  bool
	fortran    bool
	stack      []int // the dimensions before the last two
	count      int   // their product
	rows, cols int
	headerSize int64
}

// Read reads arrays up to the end, since numpy.save may be called again on one file.
func Read(in *bufio.Reader, rules Rules, out rowpack.Sink) error {
	for {
		a := npyArray{Rules: rules, in: in}
		if err := a.readHeader(); err != nil {
			return err
		}
		if err := a.readGrids(0, a.count, out); err != nil {
			return err
		}
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

var (
	npyType  = rowpack.Pattern(`'descr':\s*'([<>|=]?)(b1|[iu][1248]|f[248])'`)
	npyOrder = rowpack.Pattern(`'fortran_order':\s*(True|False)`)
	npyShape = rowpack.Pattern(`'shape':\s*\(([\d, L]*)\)`)
)

func (a *npyArray) readHeader() error {
	start, _ := a.in.Peek(12)
	if len(start) < 12 || string(start[:6]) != Magic {
		return errors.New("the data is not a NumPy array, or is longer than its header says")
	}
	skip, size := 10, int(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		skip, size = 12, int(binary.LittleEndian.Uint32(start[8:]))
	}
	if size > maxNPYHeader {
		return rowpack.Limit("the array's header is over the size limit of 64 KB")
	}
	header := make([]byte, skip+size)
	a.headerSize = int64(len(header))
	if _, err := io.ReadFull(a.in, header); err != nil {
		return err
	}
	kind, order, shape := npyType().FindSubmatch(header), npyOrder().FindSubmatch(header), npyShape().FindSubmatch(header)
	if order == nil || shape == nil {
		return errors.New("the array's header is damaged")
	}
	dims := strings.FieldsFunc(string(shape[1]), func(r rune) bool { return !rowpack.IsDigit(byte(r)) })
	if len(dims) < 2 {
		return ErrFlatArray
	} else if kind == nil {
		return errors.New("the array's type is not bool, integer or float")
	}
	a.bigEndian, a.kind, a.width = string(kind[1]) == ">", kind[2][0], int(kind[2][1]-'0')
	a.fortran = string(order[1]) == "True"
	return a.setShape(dims)
}

func (a *npyArray) setShape(dims []string) error {
	shape := strings.Join(dims, ", ")
	if len(dims) > 2 && dims[len(dims)-1] == "1" { // a picture of one channel
		dims = dims[:len(dims)-1]
	}
	a.count = 1
	for i, dim := range dims {
		n, err := strconv.ParseInt(dim, 10, 32)
		switch len(dims) - i {
		case 1:
			a.cols = int(n)
		case 2:
			a.rows = int(n)
		default:
			a.stack, a.count = append(a.stack, int(n)), a.count*int(n)
		}
		if err != nil || a.count > math.MaxInt32 {
			return rowpack.Limit("the array's shape is over the size limit")
		}
	}
	if err := rowpack.CheckHeader(a.rows, a.cols); err != nil {
		return err
	}
	const mostChannels = 4
	if len(a.stack) > 0 && a.cols <= mostChannels && a.rows > mostChannels && !a.NoChannels {
		return fmt.Errorf("the last axis of the shape (%s) may be a picture's channels: if it is, save one of them, as array[..., 0]; "+
			"if these are grids of %d columns, add --input-format npy", shape, a.cols)
	}
	if a.fortran && (a.count > maxFortranGrids || a.count*a.rows*rowpack.RowBytes(a.cols) > maxFortranBytes) {
		return rowpack.Limit("a stack in Fortran order is over the size limit (save numpy.ascontiguousarray of it)")
	}
	return grid.CheckSize(a.rows, a.cols)
}

// readGrids reads one grid at a time in C order, and all at once in Fortran order.
func (a *npyArray) readGrids(from, to int, out rowpack.Sink) error {
	together := 1
	if a.fortran {
		together = a.count
	}
	stride := rowpack.RowBytes(a.cols)
	size := a.rows * stride
	bits := make([]byte, together*size)
	type fault struct {
		row, col int
		value    uint64
	}
	faults, one, keepsBits := map[int]fault{}, a.one(), a.Symbols.KeepBits()
	for first := from; first < to; first += together {
		clear(bits)
		clear(faults)
		err := a.cells(together, func(g, r, c int, value uint64) {
			cell, found := byte(rowpack.Wall), value == one && keepsBits
			if !found {
				cell, found = a.Symbols.Number(a.number(value))
			}
			if found {
				bits[g*size+r*stride+c/8] |= cell << (7 - c%8)
			} else if _, known := faults[g]; !known {
				faults[g] = fault{r, c, value}
			}
		})
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the file ends inside grid %d of %d", first+1, a.count)
		} else if err != nil {
			return err
		}
		for i := range together {
			g := a.storedAt(i)
			var rec rowpack.Found
			if f, bad := faults[g]; bad {
				rec.Err = fmt.Errorf("row %d, cell %d holds %v, not 0 or 1; --wall or --free can name it", f.row+1, f.col+1, a.number(f.value))
			} else {
				rec.Grid, rec.Err = grid.FromBits(a.rows, a.cols, bits[g*size:][:size])
			}
			if err := out(rec); err != nil {
				return err
			}
		}
	}
	return nil
}

// cells reads the cells of some grids, and visits those that are not simply free.
func (a *npyArray) cells(grids int, visit func(g, r, c int, value uint64)) error {
	var sign uint64 // -0.0 is zero too
	if a.kind == 'f' {
		sign = 1 << (8*a.width - 1)
	}
	g, r, c, visitsAll := 0, 0, 0, !a.Symbols.KeepBits()
	for left := grids * a.rows * a.cols * a.width; left > 0; {
		raw, err := a.in.Peek(min(left, 4096))
		if err != nil {
			return err
		}
		for i := 0; i < len(raw); i += a.width {
			if value := a.load(raw[i : i+a.width]); value&^sign != 0 || visitsAll {
				visit(g, r, c, value)
			}
			if a.fortran {
				g, r, c = next(g, r, c, grids, a.rows)
			} else {
				c, r, g = next(c, r, g, a.cols, a.rows)
			}
		}
		n, _ := a.in.Discard(len(raw)) // they are in the buffer
		left -= n
	}
	return nil
}

// next counts up three indexes, of which the first moves fastest.
func next(fast, middle, slow, fastEnd, middleEnd int) (int, int, int) {
	switch {
	case fast+1 < fastEnd:
		return fast + 1, middle, slow
	case middle+1 < middleEnd:
		return 0, middle + 1, slow
	}
	return 0, 0, slow + 1
}

// storedAt maps a grid's place in C order to its place among those read together.
func (a *npyArray) storedAt(i int) int {
	at := 0
	for d := len(a.stack) - 1; d >= 0; d-- {
		at, i = at*a.stack[d]+i%a.stack[d], i/a.stack[d]
	}
	return at
}

func (a *npyArray) load(raw []byte) (value uint64) {
	for i, b := range raw {
		if a.bigEndian {
			i = len(raw) - 1 - i
		}
		value |= uint64(b) << (8 * i)
	}
	return value
}

// one returns the bits of the value 1, which spare most walls a conversion.
func (a *npyArray) one() uint64 {
	if a.kind != 'f' {
		return 1
	}
	return [...]uint64{2: 0x3c00, 4: 0x3f800000, 8: 0x3ff0000000000000}[a.width]
}

func (a *npyArray) number(value uint64) float64 {
	switch unused := 64 - 8*a.width; {
	case a.kind == 'b':
		return float64(min(value, 1)) // a view of a picture has 255 for true
	case a.kind == 'i':
		return float64(int64(value<<unused) >> unused)
	case a.kind != 'f':
		return float64(value)
	case a.width == 8:
		return math.Float64frombits(value)
	case a.width == 4:
		return float64(math.Float32frombits(uint32(value)))
	}
	return rowpack.Float16(uint16(value))
}
