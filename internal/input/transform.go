package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A Crop is a window of a grid. gridfile.Crop describes it.
type Crop = struct{ Top, Bottom, Left, Right int }

var cropSyntax = rowpack.Pattern(`^(-?\d{1,5})?:(-?\d{1,5})?, ?(-?\d{1,5})?:(-?\d{1,5})?$`)

// parseCrop reads "R0:R1,C0:C1". A bound left out is the grid's edge.
func parseCrop(s string) (Crop, error) {
	m := cropSyntax().FindStringSubmatch(s)
	if m == nil {
		return Crop{}, fmt.Errorf("%q is not R0:R1,C0:C1, such as 1:163,1:339 or 1:-1,1:-1", s)
	}
	var n [4]int
	for i, text := range m[1:] {
		n[i], _ = strconv.Atoi(text) // empty is 0
		if i%2 == 0 {
			continue
		}
		from, to := n[i-1], n[i]
		startsAtNearEdge, endsAtFarEdge := from >= 0, to < 0 || text == ""
		hasFixedSize := startsAtNearEdge != endsAtFarEdge // both bounds count from one edge
		endsAtZero := text != "" && to == 0
		if hasFixedSize && to-from < grid.MinSide || from == -1 || endsAtZero {
			return Crop{}, fmt.Errorf("%q is smaller than 2x2", s)
		}
	}
	return Crop{n[0], n[1], n[2], n[3]}, nil
}

// cropIn returns the window's bounds in a grid, all from its top left.
func cropIn(c Crop, g grid.Grid) (Crop, error) {
	at := func(bound, side int) int {
		if bound < 0 {
			return side + bound
		}
		return bound
	}
	w := Crop{at(c.Top, g.Rows()), at(cmp.Or(c.Bottom, g.Rows()), g.Rows()), at(c.Left, g.Cols()), at(cmp.Or(c.Right, g.Cols()), g.Cols())}
	if min(w.Top, w.Left) < 0 || w.Bottom > g.Rows() || w.Right > g.Cols() || grid.CheckSize(w.Bottom-w.Top, w.Right-w.Left) != nil {
		return w, fmt.Errorf("the crop %d:%d,%d:%d does not fit a %dx%d grid",
			c.Top, cmp.Or(c.Bottom, g.Rows()), c.Left, cmp.Or(c.Right, g.Cols()), g.Rows(), g.Cols())
	}
	return w, nil
}

// transform applies a grid's marks, Options.Crop and Options.Invert.
func transform(g grid.Grid, marks rowpack.Marks, opts *Options) (grid.Grid, error) {
	isMarked := marks != rowpack.Marks{}
	c, err := cropIn(opts.Crop, g)
	if err != nil {
		return grid.Grid{}, err
	}
	if isMarked {
		marked := Crop{marks.Start.Row - 1, marks.End.Row, marks.Start.Col - 1, marks.End.Col}
		if marked.Top < c.Top || marked.Bottom > c.Bottom || marked.Left < c.Left || marked.Right > c.Right {
			return grid.Grid{}, errors.New("the crop leaves out the start or the end that the grid marks")
		}
		c = marked
	}
	var flip byte
	if opts.Invert {
		flip = 0xff
	}
	rows, cols := c.Bottom-c.Top, c.Right-c.Left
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
	if isMarked { // they are free cells, whatever else is inverted
		bits[0] &^= 0x80
		bits[len(bits)-1] &^= 0x80 >> ((cols - 1) % 8)
	}
	return grid.FromBits(rows, cols, bits)
}

// keepGiven sees to it that a record whose grid has been transformed still has the one of its input.
func (r *Reader) keepGiven(rec *Record, found rowpack.Found) {
	switch {
	case !r.opts.KeepGrid:
	case slices.ContainsFunc(rec.Fields, func(f field.Field) bool { return f.KeepsGrid }):
	case found.Marks == rowpack.Marks{}:
		rec.Given = new(found.Grid)
	default:
		found.Fields = rec.Fields
		rec.Fields = found.FieldsWith(field.Field{JSON: drawing(found.Grid, found.Marks)})
	}
}

// drawing returns a grid as a list of strings, which unlike numbers can have its marks.
func drawing(g grid.Grid, marks rowpack.Marks) []byte {
	list := []byte{'['}
	for row := range g.Rows() {
		list = append(list, '"')
		for col := range g.Cols() {
			switch here := (rowpack.Place{Row: row + 1, Col: col + 1}); {
			case here == marks.Start:
				list = append(list, 'S')
			case here == marks.End:
				list = append(list, 'E')
			case g.Wall(row, col):
				list = append(list, '#')
			default:
				list = append(list, '.')
			}
		}
		list = append(list, '"', ',')
	}
	list[len(list)-1] = ']'
	return list
}
