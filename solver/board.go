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

const maxWords = grid.MaxSide / 64

const (
	horizontal = 0
	vertical   = 1
)

func (b *board) load(g grid.Grid) {
	b.pbm, b.rows, b.cols = g.PBM(), g.Rows(), g.Cols()
	b.stride = (b.cols + 7) >> 3
	b.words = (b.stride + 7) >> 3
	bytesBeforeRow := 8*b.words - b.stride
	b.lastWordCut = ^(^uint64(0) >> (8 * bytesBeforeRow))
}

// size is the length of a table with an entry per word and orientation.
func (b *board) size() int { return 2 * b.rows * b.words }

// index is the entry of such a table.
func (b *board) index(row, word, orientation int) int { return 2*(row*b.words+word) + orientation }

// locate returns the word and the bit of a column.
func (b *board) locate(col int) (word int, bit uint64) {
	fromRight := uint(8*b.stride - 1 - col)
	return int(fromRight / 64), 1 << (fromRight % 64)
}

// end returns the offset in pbm just past a row.
func (b *board) end(row int) int { return len(b.pbm) - row*b.stride }

// walls returns the word that ends at offset end.
func walls(pbm []byte, end int) uint64 { return binary.BigEndian.Uint64(pbm[end-8 : end]) }

// wallAfter returns the cell to the right of that word. For the first word of a row it
// is wrong, but the search starts left of the bit that it affects.
func wallAfter(pbm []byte, end int) uint64 {
	if end < len(pbm) {
		return uint64(pbm[end] >> 7)
	}
	return 0
}
