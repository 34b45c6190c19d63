package gridfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// A Crop is the window of rows [Top, Bottom) and columns [Left, Right), from 0.
// A Bottom or Right of 0 means the grid's edge.
type Crop struct{ Top, Bottom, Left, Right int }

var cropSyntax = regexp.MustCompile(`^(\d{0,5}):(\d{0,5}), ?(\d{0,5}):(\d{0,5})$`)

// ParseCrop reads "R0:R1,C0:C1". A bound left out is the grid's edge.
func ParseCrop(s string) (Crop, error) {
	m := cropSyntax.FindStringSubmatch(s)
	if m == nil {
		return Crop{}, fmt.Errorf("%q is not R0:R1,C0:C1, such as 1:163,1:339", s)
	}
	var n [4]int
	for i, text := range m[1:] {
		n[i], _ = strconv.Atoi(text) // empty is 0
		if i%2 == 1 && text != "" && n[i]-n[i-1] < grid.MinSide {
			return Crop{}, fmt.Errorf("%q is smaller than 2x2", s)
		}
	}
	return Crop{n[0], n[1], n[2], n[3]}, nil
}

// transform applies Options.Crop and Options.Invert.
func transform(g grid.Grid, opts *Options) (grid.Grid, error) {
	c := opts.Crop
	if c == (Crop{}) && !opts.Invert {
		return g, nil
	}
	c.Bottom, c.Right = cmp.Or(c.Bottom, g.Rows()), cmp.Or(c.Right, g.Cols())
	rows, cols := c.Bottom-c.Top, c.Right-c.Left
	if min(c.Top, c.Left) < 0 || c.Bottom > g.Rows() || c.Right > g.Cols() || grid.CheckSize(rows, cols) != nil {
		return grid.Grid{}, fmt.Errorf("the crop %d:%d,%d:%d does not fit a %dx%d grid",
			c.Top, c.Bottom, c.Left, c.Right, g.Rows(), g.Cols())
	}
	var flip byte
	if opts.Invert {
		flip = 0xff
	}
	bits := make([]byte, 0, rows*rowpack.RowBytes(cols))
	for r := c.Top; r < c.Bottom; r++ {
		src := g.PBM()[len(g.PBM())-(g.Rows()-r)*rowpack.RowBytes(g.Cols())+c.Left/8:]
		for i := range rowpack.RowBytes(cols) {
			b := src[i] << (c.Left % 8)
			if i+1 < len(src) {
				b |= src[i+1] >> (8 - c.Left%8)
			}
			bits = append(bits, b^flip)
		}
	}
	return grid.FromBits(rows, cols, bits)
}
