package solver_test

import (
	"fmt"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

func ExampleSolver() {
	g, err := grid.FromCells([][]int{
		{0, 0, 1},
		{0, 0, 1},
		{0, 1, 1},
		{0, 0, 1},
		{0, 0, 0},
	})
	if err != nil {
		panic(err)
	}
	var s solver.Solver
	fmt.Println(s.Solve(g).Moves, s.Route(g).Path)
	// Output: 7 VDDDHDR
}
