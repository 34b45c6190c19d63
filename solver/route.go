package solver

import "strings"

// A trail records, for each reached state of one word, its next move toward the
// target: down, a rotation, or if neither, right. Two bits a state keep a
// route's memory proportional to the grid, however many layers there are.
type trail struct{ down, turn uint64 }

// mark overwrites the entries of bits, so a trail never needs clearing.
func (t *trail) mark(bits, down, turn uint64) {
	t.down = t.down&^bits | down&bits
	t.turn = t.turn&^bits | turn&bits
}

// follow walks the trail from the start.
func (s *Solver) follow(moves int) string {
	var path strings.Builder
	path.Grow(moves)
	row, col, orientation := 0, 0, horizontal
	for range moves {
		word, bit := s.locate(col)
		switch t := s.trail[s.index(s.rows-1-row, word, orientation)]; {
		case t.down&bit != 0:
			path.WriteByte('D')
			row++
		case t.turn&bit != 0:
			path.WriteByte("VH"[orientation])
			orientation ^= 1
		default:
			path.WriteByte('R')
			col++
		}
	}
	return path.String()
}
