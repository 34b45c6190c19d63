// Command solvertime prints how many nanoseconds the solver takes for the grids of a
// file, and then their answers. It builds against any release.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/solver"
)

func main() {
	input, err := gridfile.Open(os.Args[1:], gridfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	records := slices.Collect(input.All())
	moves := make([]int, len(records))
	var s solver.Solver
	var took time.Duration
	for range 2 { // the first pass warms the buffers
		start := time.Now()
		for i, rec := range records {
			moves[i] = s.Solve(rec.Grid).Moves
		}
		took = time.Since(start)
	}
	fmt.Println(took.Nanoseconds(), moves)
}
