// Package grid holds the Grid value and its hash.
package grid

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// The range of a grid's height and width, in cells.
const (
	MinSide = 2
	MaxSide = 16384
)

// A Grid is an immutable rectangle of free cells and walls. It is held as its
// canonical binary PBM image, so hashing, sending and solving it convert nothing.
// The zero Grid has no cells.
type Grid struct {
	pbm        []byte
	rows, cols int
}

// FromCells builds a grid from rows of 0 (free) and 1 (wall).
func FromCells(cells [][]int) (Grid, error) {
	rows, cols := len(cells), 0
	if rows > 0 {
		cols = len(cells[0])
	}
	if err := CheckSize(rows, cols); err != nil {
		return Grid{}, err
	}
	stride := (cols + 7) / 8
	bits := make([]byte, rows*stride)
	for r, row := range cells {
		if len(row) != cols {
			return Grid{}, fmt.Errorf("row %d has %d cells, row 1 has %d", r+1, len(row), cols)
		}
		for c, cell := range row {
			if cell != 0 && cell != 1 {
				return Grid{}, fmt.Errorf("row %d, cell %d holds %d, not 0 or 1", r+1, c+1, cell)
			}
			bits[r*stride+c/8] |= byte(cell) << (7 - c%8)
		}
	}
	return FromBits(rows, cols, bits)
}

// FromBits builds a grid from a copy of bits: each row packed most significant
// bit first, wall = 1, padded to a whole byte. The padding is ignored.
func FromBits(rows, cols int, bits []byte) (Grid, error) {
	if err := CheckSize(rows, cols); err != nil {
		return Grid{}, err
	}
	stride := (cols + 7) / 8
	if len(bits) != rows*stride {
		return Grid{}, fmt.Errorf("a %dx%d grid takes %d bytes, not %d", rows, cols, rows*stride, len(bits))
	}
	var buf [maxHeader]byte
	header := appendHeader(buf[:0], rows, cols)
	pbm := bytes.Join([][]byte{header, bits}, nil)
	// The padding is seldom set, and the source is in the cache, where the copy may not be yet.
	var lastBytes byte
	for i := stride - 1; i < len(bits); i += stride {
		lastBytes |= bits[i]
	}
	if pad := padding(cols); lastBytes&pad != 0 {
		for i := len(header) + stride - 1; i < len(pbm); i += stride {
			pbm[i] &^= pad
		}
	}
	return Grid{pbm, rows, cols}, nil
}

// FromPBM is the inverse of [Grid.PBM], and accepts only that canonical form.
// The grid shares pbm, which must not change afterwards.
func FromPBM(pbm []byte) (Grid, error) {
	rest, _ := bytes.CutPrefix(pbm, []byte("P4\n"))
	cols, rest := cutNumber(rest)
	rows, rest := cutNumber(rest)
	var buf [maxHeader]byte
	stride := (cols + 7) / 8
	if CheckSize(rows, cols) != nil || len(rest) != rows*stride ||
		!bytes.Equal(pbm[:len(pbm)-len(rest)], appendHeader(buf[:0], rows, cols)) {
		return Grid{}, errNotCanonical
	}
	if pad := padding(cols); pad != 0 {
		for i := stride - 1; i < len(rest); i += stride {
			if rest[i]&pad != 0 {
				return Grid{}, errNotCanonical
			}
		}
	}
	return Grid{pbm, rows, cols}, nil
}

// CheckSize reports whether a grid may have this size.
func CheckSize(rows, cols int) error {
	switch {
	case rows > MaxSide || cols > MaxSide:
		return fmt.Errorf("a %dx%d grid is over the size limit of %d a side", rows, cols, MaxSide)
	case rows < MinSide || cols < MinSide:
		return fmt.Errorf("a %dx%d grid is smaller than 2x2", rows, cols)
	}
	return nil
}

// Rows returns the height.
func (g Grid) Rows() int { return g.rows }

// Cols returns the width.
func (g Grid) Cols() int { return g.cols }

// Wall reports whether the cell is a wall. Cells outside the grid are walls.
func (g Grid) Wall(row, col int) bool {
	if uint(row) >= uint(g.rows) || uint(col) >= uint(g.cols) {
		return true
	}
	return g.pbm[len(g.pbm)-(g.rows-row)*((g.cols+7)>>3)+col>>3]<<(col&7)&0x80 != 0
}

// PBM returns the grid as a binary PBM file: "P4\n<cols> <rows>\n", then the rows
// as [FromBits] takes them, padded with zeros. The caller must not change it.
func (g Grid) PBM() []byte { return g.pbm }

const maxHeader = len("P4\n16384 16384\n")

var errNotCanonical = errors.New("not a canonical binary PBM image")

func appendHeader(b []byte, rows, cols int) []byte {
	b = strconv.AppendInt(append(b, "P4\n"...), int64(cols), 10)
	b = strconv.AppendInt(append(b, ' '), int64(rows), 10)
	return append(b, '\n')
}

// cutNumber reads up to five digits and the byte after them.
func cutNumber(b []byte) (n int, rest []byte) {
	for i, c := range b {
		if c < '0' || c > '9' || i == 5 {
			return n, b[i+1:]
		}
		n = n*10 + int(c-'0')
	}
	return 0, nil
}

// padding returns the bits of a row's last byte that lie outside the grid.
func padding(cols int) byte { return 1<<(-cols&7) - 1 }
