package field

import (
	"slices"

	"github.com/snakeq/snakeq/grid"
)

// AppendRow appends one row of a grid as a JSON list.
func AppendRow(b []byte, g grid.Grid, row int) []byte {
	stride, pbm := (g.Cols()+7)/8, g.PBM()
	bits := pbm[len(pbm)-(g.Rows()-row)*stride:][:stride]
	start := len(b) + 1
	b = slices.Grow(b, 2+16*stride)[:start+16*stride]
	b[start-1] = '['
	for i, eight := range bits {
		*(*[16]byte)(b[start+16*i:]) = cellsText[eight]
	}
	b = b[:start+2*g.Cols()]
	b[len(b)-1] = ']' // in the place of the last cell's comma
	return b
}

// cellsText has the eight cells of each byte, each with a comma.
var cellsText = func() (texts [256][16]byte) {
	for eight := range texts {
		for i := range 8 {
			texts[eight][2*i], texts[eight][2*i+1] = '0'+byte(eight>>(7-i)&1), ','
		}
	}
	return texts
}()
