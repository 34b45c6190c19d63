package solver

import "math"

// A span is the states of one layer that lie in one word.
type span struct {
	at   place
	bits uint64
}

const nowhere = math.MaxInt32

// search returns the fewest rotations from the start to the target, or -1.
// Layer k is the states that need k rotations to reach the target. Even layers
// are horizontal, odd ones vertical.
func (s *Solver) search() int {
	s.seen = resize(s.seen, s.size())
	start, startBit := s.locate(0, 0)
	target, targetBit := s.locate(s.rows-1, s.cols-2)
	s.seeds = append(s.seeds[:0], span{target, targetBit})
	rotations, top, goal := -1, 0, &s.seen[s.index(start, horizontal)]
	for layer := 0; len(s.seeds) > 0; layer++ {
		if top = max(top, s.flood(layer&1)); *goal&startBit != 0 {
			rotations = layer
			break
		}
	}
	clear(s.seen[:top+2])
	return rotations
}

// flood marks every new state from which shifts alone lead to a seed, and
// replaces the seeds with those of the next layer: the new states that lie in a
// free 2x2 block, where the other orientation is new too. It returns the last
// index that it visited.
//
// It visits only words that the frontier enters: from a seed, from the word
// below, or from the word on the right. All three come in order of place, so
// the list of reached words serves as its own queue.
func (s *Solver) flood(orientation int) (i int) {
	pbm, seen := s.pbm, s.seen
	s.seeds = append(s.seeds, span{at: nowhere})
	seeds, reach, next := s.seeds, s.reach[:0], s.spare[:0]
	s.spare = seeds
	limit := s.rows * rowStep
	var carry uint64
	for at, queued, above := 0, 0, nowhere; ; {
		if at++; carry == 0 {
			if at = min(above, seeds[0].at); at >= limit {
				break
			}
		}
		var below, turned uint64
		if at == above {
			below = reach[queued].bits
			above = nowhere
			if queued++; queued < len(reach) {
				above = reach[queued].at + rowStep
			}
		}
		if at == seeds[0].at {
			turned, seeds = seeds[0].bits, seeds[1:]
		}

		i = s.index(at, horizontal)
		end := s.end(at)
		closed := wallPairs(pbm, end)
		noBlock := ^uint64(0)
		if at >= rowStep {
			noBlock = closed | wallPairs(pbm, end+s.stride)
		}
		if orientation == vertical {
			closed = walls(pbm, end) | walls(pbm, end+s.stride)
		}
		last := at&255 == s.words-1
		if last {
			closed |= s.lastWordCut
		}
		bits := slide(below|turned|carry, ^(closed | seen[i+orientation]))
		if carry = bits >> 63; last {
			carry = 0
		}
		if bits == 0 {
			continue
		}
		seen[i+orientation] |= bits
		if len(s.trail) > 0 {
			s.trail[i+orientation].mark(bits, below, turned)
		}
		above = min(above, at+rowStep)
		reach = append(reach, span{at, bits})
		turning := bits &^ (noBlock | seen[i+1-orientation])
		next = append(next, span{at, turning})
		next = next[:len(next)-1+int((turning|-turning)>>63)] // dropped if empty, without a branch
	}
	s.seeds, s.reach = next, reach
	return i
}

// slide spreads each seed leftward along its run of open bits. Adding a seed
// to the run carries to the run's end, which flips exactly the bits to take.
func slide(seeds, open uint64) uint64 {
	seeds &= open
	return ((open + seeds) ^ open | seeds) & open
}
