package solver

import "math/bits"

// probe looks for a route without rotations, which no other can beat, inside a
// window one word wide that follows the diagonal. Open grids nearly always have
// one, and finding it takes one word per row and no buffer. False proves nothing.
func (b *board) probe() bool {
	pbm, end := b.pbm, len(b.pbm)
	_, reach := b.locate(b.cols - 2)
	// The window moves left a byte at a time, keeping the diagonal in its middle.
	travel, owed := b.stride-8, -4*b.rows
	for range b.rows {
		for owed += b.stride; owed >= b.rows && travel > 0; owed -= b.rows {
			end, reach, travel = end-1, reach>>8, travel-1
		}
		free := ^walls(pbm, end)
		reach = slide(reach, free&(free<<1))
		if reach == 0 {
			return false
		}
		end -= b.stride
	}
	return reach>>(8*min(b.stride, 8)-1)&1 != 0
}

// shutIn reports whether the snake cannot get out of the top left 64x64 cells of
// a grid wider than that. The search would learn it only after flooding all the
// rest. Reversing the bits lets the same slide run forward. False proves nothing.
func (b *board) shutIn() bool {
	if b.cols <= 64 {
		return false
	}
	end := len(b.pbm) - b.rows*b.stride + 8
	var flat, upright uint64 = 1, 0
	for range min(b.rows-1, 64) {
		free, below := ^bits.Reverse64(walls(b.pbm, end)), ^bits.Reverse64(walls(b.pbm, end+b.stride))
		block := free & below & ((free & below) >> 1)
		for turned := true; turned; {
			flat = slide(flat, free&(free>>1))
			upright = slide(upright|flat&block, free&below)
			turned = upright&block&^flat != 0
			flat |= upright & block
		}
		if reach := flat | upright; reach == 0 || reach>>62 != 0 {
			return reach == 0
		}
		end += b.stride
	}
	return false
}
