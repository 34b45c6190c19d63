package solver

import "math/bits"

// A wordSet says which words of a row are of interest. Bit i stands for word i, or in a
// row of more than 64 words, for a group of two or four.
type wordSet = uint64

// A seedRow is a row in which a layer has states that are one rotation from the layer before.
type seedRow struct {
	row   int
	words wordSet
}

// search returns the fewest rotations from the start to the target, or -1.
// Layer k is the states that need k rotations to reach the target. Even layers
// are horizontal, odd ones vertical.
func (s *Solver) search() int {
	s.seen = resize(s.seen, s.size())
	s.seeds, s.spare = resize(s.seeds, s.rows+1), resize(s.spare, s.rows+1)
	s.groupShift = uint(bits.Len(uint(s.words-1) / 64))
	targetWord, targetBit := s.locate(s.cols - 2)
	s.front[targetWord] = targetBit
	s.seeds[0] = seedRow{0, 1 << (targetWord >> s.groupShift)}
	startWord, startBit := s.locate(0)
	start := &s.seen[s.index(s.rows-1, startWord, horizontal)]

	rotations, topRow := -1, 0
	for layer, seeds := 0, 1; seeds > 0; layer++ {
		var row int
		seeds, row = s.flood(layer%2, seeds)
		topRow = max(topRow, row)
		if *start&startBit != 0 {
			rotations = layer
			break
		}
	}
	clear(s.seen[:s.index(topRow+1, 0, horizontal)])
	return rotations
}

// flood marks every new state from which shifts alone lead to one of so many seeds. It goes
// up from each seed for as long as the front lives. It replaces the seeds with those of the
// next layer, and returns how many they are, and the last row that it visited.
func (s *Solver) flood(orientation, count int) (nextCount, lastRow int) {
	s.seeds[count] = seedRow{row: s.rows} // so that there is always a next one
	seeds, next, shift := s.seeds, s.spare, s.groupShift%4
	var front wordSet // where the row below has new states
	for row := seeds[0].row; row < s.rows; {
		if seeds[0].row == row {
			front |= seeds[0].words
			seeds = seeds[1:]
		}
		s.found, s.turning = 0, 0
		first, end := bits.TrailingZeros64(front), bits.Len64(front)
		if end-first <= maxWaste || end-first <= maxWaste*bits.OnesCount64(front) {
			s.floodWords(row, orientation, first<<shift, end<<shift)
		} else {
			s.floodRuns(row, orientation, front)
		}
		next[nextCount] = seedRow{row, s.turning}
		nextCount += int(isNonZero(s.turning)) // a branch here would be a coin toss

		front, lastRow = s.found, row
		row++
		if front == 0 {
			row = seeds[0].row
		}
	}
	if front != 0 {
		clear(s.front[:s.words])
	}
	s.seeds, s.spare = s.spare, s.seeds
	return nextCount, lastRow
}

// maxWaste is how many words a flood may visit for each that it must. Passing over
// gaps costs more than visiting them, unless they are wide.
const maxWaste = 8

// floodRuns floods the words of a set, and skips its gaps.
func (s *Solver) floodRuns(row, orientation int, words wordSet) {
	for word := 0; words != 0; {
		first := bits.TrailingZeros64(words)
		end := first + bits.TrailingZeros64(^(words >> first))
		words &^= 1<<end - 1
		if word < end<<s.groupShift {
			word = s.floodWords(row, orientation, max(word, first<<s.groupShift), end<<s.groupShift)
		}
	}
}

// floodWords floods a row from one word up to another, and on for as long as a run
// leads on. It adds to s.found and s.turning, and returns the word at which it stopped.
func (s *Solver) floodWords(row, orientation, word, end int) int {
	pbm, at, i := s.pbm, s.end(row)-8*word, s.index(row, word, orientation)
	var carry uint64
	for ; word < s.words; word, at, i = word+1, at-8, i+2 {
		wall := walls(pbm, at)
		if word == s.words-1 {
			wall |= s.lastWordCut
		}
		// These mark where a flat snake, an upright one and a 2x2 block do not fit.
		noFlat := wall | wall<<1 | wallAfter(pbm, at)
		noUpright, noBlock := ^uint64(0), ^uint64(0)
		if row > 0 {
			noUpright = wall | walls(pbm, at+s.stride)
			noBlock = noFlat | noUpright | noUpright<<1 | wallAfter(pbm, at+s.stride)
		}
		closed := noFlat
		if i&1 == vertical {
			closed = noUpright
		}
		mine, other := s.seen[i], s.seen[i^1]
		// The other orientation has only earlier layers, so any of its states may turn.
		down, turn := s.front[uint8(word)], other&^noBlock
		fresh := slide(down|turn|carry, ^(closed | mine))
		s.seen[i], s.front[uint8(word)] = mine|fresh, fresh
		if len(s.trail) > 0 {
			s.trail[i].mark(fresh, down, turn)
		}
		group := (uint(word) >> (s.groupShift % 4)) % 64
		s.found |= isNonZero(fresh) << group
		s.turning |= isNonZero(fresh&^(noBlock|other)) << group
		carry = fresh >> 63
		if word+1 >= end && carry == 0 {
			return word + 1
		}
	}
	return word
}

// isNonZero returns 1 or 0.
func isNonZero(x uint64) uint64 { return (x | -x) >> 63 }

// slide spreads each seed leftward along its run of open bits. Adding a seed
// to the run carries to the run's end, which flips exactly the bits to take.
func slide(seeds, open uint64) uint64 {
	seeds &= open
	return (((open + seeds) ^ open) | seeds) & open
}
