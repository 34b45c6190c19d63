package solver

// probe looks for a route without rotations, which no other can beat, inside a
// window one word wide that follows the diagonal. Open grids nearly always have
// one, and finding it takes one word per row and no buffer. False proves nothing.
func (b *board) probe() bool {
	pbm, end := b.pbm, len(b.pbm)
	_, reach := b.locate(b.rows-1, b.cols-2)
	// The window moves left a byte at a time, keeping the diagonal in its middle.
	travel, owed := b.stride-8, -4*b.rows
	for range b.rows {
		for owed += b.stride; owed >= b.rows && travel > 0; owed -= b.rows {
			end, reach, travel = end-1, reach>>8, travel-1
		}
		free := ^walls(pbm, end)
		if reach = slide(reach, free&(free<<1)); reach == 0 {
			return false
		}
		end -= b.stride
	}
	return reach>>(8*min(b.stride, 8)-1)&1 != 0
}
