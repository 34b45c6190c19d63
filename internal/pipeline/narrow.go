package pipeline

import (
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

// countNarrow counts the grids that have no free 2x2 block. A snake needs one to go down or to rotate.
func (job *Job) countNarrow() (count int) {
	for i, g := range job.Grids {
		if job.Answers[i].Outcome != solver.Solved && !hasFreeBlock(g) {
			count++
		}
	}
	return count
}

func hasFreeBlock(g grid.Grid) bool {
	stride := (g.Cols() + 7) / 8
	lastWalls := byte(1)<<(8*stride-g.Cols()) - 1 // the bits that fill a row's last byte
	for rows := g.PBM()[len(g.PBM())-g.Rows()*stride:]; len(rows) > stride; rows = rows[stride:] {
		var before byte // where both rows are free, in the byte before
		for i := range stride {
			free := ^(rows[i] | rows[stride+i])
			if i == stride-1 {
				free &^= lastWalls
			}
			if free&(free>>1|before<<7) != 0 {
				return true
			}
			before = free
		}
	}
	return false
}
