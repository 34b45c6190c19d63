package solver

import "math/bits"

// smallSide is the longest side of a grid whose rows fit in two registers, and
// whose masks are cheap enough to build in advance.
const smallSide = 128

// A pair is the two words of a small grid's row.
type pair struct{ right, left uint64 }

type smallRow struct {
	open         [2]pair // by orientation: where the snake fits and has not been
	block, seeds pair
}

// searchSmall is search without the lists: a layer sweeps whole rows, from its
// first seed to where its frontier ends.
func (s *Solver) searchSmall() int {
	rows := s.small[:s.rows]
	var below, flatBelow pair
	for r := range rows {
		end := len(s.pbm) - r*s.stride
		free := pair{^walls(s.pbm, end), 0}
		if s.words == 2 {
			free.left = ^(walls(s.pbm, end-8) | s.lastWordCut)
		} else {
			free.right &^= s.lastWordCut
		}
		row, flat := &rows[r], pair{free.right & (free.right << 1), free.left & (free.left<<1 | free.right>>63)}
		row.open[horizontal], row.open[vertical] = flat, pair{free.right & below.right, free.left & below.left}
		row.block, row.seeds = pair{flat.right & flatBelow.right, flat.left & flatBelow.left}, pair{}
		below, flatBelow = free, flat
	}
	_, rows[0].seeds.right = s.locate(s.cols - 2)
	startWord, startBit := s.locate(0)
	goal := &rows[s.rows-1].open[horizontal].right
	if startWord == 1 {
		goal = &rows[s.rows-1].open[horizontal].left
	}

	for layer, first, last := 0, 0, 0; first <= last; layer++ {
		first, last = sweep(rows, layer&1, first, last)
		if *goal&startBit == 0 {
			return layer
		}
	}
	return -1
}

// sweep floods a layer whose seeds lie in rows first to last, and replaces them
// with the next layer's. It returns their rows.
func sweep(rows []smallRow, orientation, first, last int) (nextFirst, nextLast int) {
	nextFirst, nextLast = smallSide, -1
	var right, left uint64
	for r := first; r < len(rows); r++ {
		row := &rows[r]
		open, other := &row.open[orientation&1], &row.open[^orientation&1]
		right, left = (right|row.seeds.right)&open.right, (left|row.seeds.left)&open.left
		sumRight, carry := bits.Add64(open.right, right, 0)
		sumLeft, _ := bits.Add64(open.left, left, carry)
		right, left = (sumRight^open.right|right)&open.right, (sumLeft^open.left|left)&open.left
		open.right, open.left = open.right&^right, open.left&^left

		turnRight, turnLeft := right&row.block.right&other.right, left&row.block.left&other.left
		row.seeds = pair{turnRight, turnLeft}
		turning := turnRight | turnLeft
		none := int(isNonZero(turning)) - 1 // all ones without a seed; a branch here would be a coin toss
		nextFirst, nextLast = min(nextFirst, r|none&smallSide), max(nextLast, r|none)
		if r >= last && right|left == 0 {
			break
		}
	}
	return nextFirst, nextLast
}
