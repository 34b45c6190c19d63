package scorecard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/snakeq/snakeq/internal/output/record"
)

// A chart has a bar for each number of rotations, or for each range of them if there are many.
// Its places are percentages of its width and height, so that its text keeps one size on any screen.
type chart struct {
	Bars  []bar
	Rules []rule
}

type bar struct {
	line
	Left, Middle, Width, Top, Height float64
}

type rule struct {
	Label string
	Y     float64
}

// maxBars is as many as have room for their labels on a telephone.
const maxBars = 8

func newChart(byRotations map[int]record.Tally) (c chart) {
	numbers := slices.Sorted(maps.Keys(byRotations))
	if len(numbers) == 0 {
		return c
	}
	groups := slices.Collect(slices.Chunk(numbers, (len(numbers)+maxBars-1)/maxBars))
	slot := 100 / float64(len(groups))
	width := min(0.66*slot, 16)
	for i, group := range groups {
		l := line{Name: fmt.Sprint(group[0])}
		if len(group) > 1 {
			l.Name += fmt.Sprint("–", group[len(group)-1])
		}
		for _, n := range group {
			l.Part += byRotations[n].Correct
			l.Whole += byRotations[n].Claims
		}
		middle := (float64(i) + 0.5) * slot
		c.Bars = append(c.Bars, bar{line: l, Left: middle - width/2, Middle: middle, Width: width, Top: 100 - 100*l.Share(), Height: 100 * l.Share()})
	}
	for percent := 0; percent <= 100; percent += 25 {
		c.Rules = append(c.Rules, rule{fmt.Sprint(percent, "%"), float64(100 - percent)})
	}
	return c
}
