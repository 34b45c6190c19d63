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
	rotations, top := -1, 0
	for layer := 0; len(s.seeds) > 0; layer++ {
		s.flood(layer & 1)
		top = max(top, s.reach[len(s.reach)-1].at)
		if s.seen[s.index(start, horizontal)]&startBit != 0 {
			rotations = layer
			break
		}
		s.rotate(^layer & 1)
	}
	clear(s.seen[:s.index(top, vertical)+1])
	return rotations
}

// flood fills s.reach with every new state from which shifts alone lead to a
// seed. It visits only words that the frontier enters: from a seed, from the
// word below, or from the word on the right. All three come in order of place,
// so s.reach serves as its own queue.
func (s *Solver) flood(orientation int) {
	pbm, seen := s.pbm, s.seen
	seeds, reach := append(s.seeds, span{at: nowhere}), s.reach[:0]
	s.seeds = seeds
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

		i, end := s.index(at, orientation), s.end(at)
		closed := seen[i]
		if orientation == horizontal {
			closed |= wallPairs(pbm, end)
		} else {
			closed |= walls(pbm, end) | walls(pbm, end+s.stride)
		}
		last := at&255 == s.words-1
		if last {
			closed |= s.lastWordCut
		}
		bits := slide(below|turned|carry, ^closed)
		if carry = bits >> 63; last {
			carry = 0
		}
		if bits == 0 {
			continue
		}
		seen[i] |= bits
		if len(s.trail) > 0 {
			s.trail[i].mark(bits, below, turned)
		}
		above = min(above, at+rowStep)
		reach = append(reach, span{at, bits})
	}
	s.reach = reach
}

// slide spreads each seed leftward along its run of open bits. Adding a seed
// to the run carries to the run's end, which flips exactly the bits to take.
func slide(seeds, open uint64) uint64 {
	seeds &= open
	return ((open + seeds) ^ open | seeds) & open
}

// rotate seeds the next layer with the reached states that lie in a free 2x2
// block and are new in the other orientation.
func (s *Solver) rotate(orientation int) {
	pbm, seeds := s.pbm, s.seeds[:0]
	for _, sp := range s.reach {
		if sp.at < rowStep {
			continue // nothing is below the bottom row
		}
		end := s.end(sp.at)
		closed := wallPairs(pbm, end) | wallPairs(pbm, end+s.stride) | s.seen[s.index(sp.at, orientation)]
		if bits := sp.bits &^ closed; bits != 0 {
			seeds = append(seeds, span{sp.at, bits})
		}
	}
	s.seeds = seeds
}
