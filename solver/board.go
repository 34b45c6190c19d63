package solver

import (
	"encoding/binary"

	"github.com/snakeq/snakeq/grid"
)

// A board reads a grid's PBM bytes as 64-bit words, in the order of the search:
// rows count up from the bottom, words and bits leftward from the end of a row.
//
// A row's last word may begin before the row does. That never leaves the
// slice, since a PBM header has at least seven bytes.
type board struct {
	pbm         []byte
	rows, cols  int
	stride      int    // bytes in a row
	words       int    // words in a row
	lastWordCut uint64 // the bits of a row's last word that are left of column 0
}

// A place names one word: its row times rowStep, plus its number in the row.
type place = int

const rowStep = grid.MaxSide / 64

const (
	horizontal = 0
	vertical   = 1
)

func (b *board) load(g grid.Grid) {
	b.pbm, b.rows, b.cols = g.PBM(), g.Rows(), g.Cols()
	b.stride = (b.cols + 7) >> 3
	b.words = (b.stride + 7) >> 3
	b.lastWordCut = ^(^uint64(0) >> (-b.stride & 7 * 8))
}

// size is the length of a table with an entry per word and orientation.
func (b *board) size() int { return 2 * b.rows * b.words }

// index is the entry of such a table.
func (b *board) index(at place, orientation int) int {
	return 2*(at>>8*b.words+at&255) + orientation
}

// locate returns the word and the bit of a cell.
func (b *board) locate(row, col int) (place, uint64) {
	bit := uint(8*b.stride - 1 - col)
	return (b.rows-1-row)*rowStep + int(bit/64), 1 << (bit % 64)
}

// end returns the offset in pbm just past a word.
func (b *board) end(at place) int { return len(b.pbm) - at>>8*b.stride - at&255*8 }

// walls returns the word that ends at offset end.
func walls(pbm []byte, end int) uint64 { return binary.BigEndian.Uint64(pbm[end-8 : end]) }

// wallPairs marks the cells that are a wall or have one on their right. The
// rightmost bit of a row comes out wrong, but the search starts left of it.
func wallPairs(pbm []byte, end int) uint64 {
	w := walls(pbm, end)
	w |= w << 1
	if end < len(pbm) {
		w |= uint64(pbm[end] >> 7)
	}
	return w
}
