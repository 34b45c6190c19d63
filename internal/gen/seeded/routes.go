package seeded

import (
	"image"
	"slices"

	"github.com/snakeq/snakeq/grid"
)

// MostRotations returns how many rotations a grid of a size can need.
//
// Between two 2x2 blocks, a snake can only go right while horizontal, or down while vertical. A passage that
// forces it to be vertical takes at least 3 rows, or 2 rows and a column if it is askew. One that forces it to be
// horizontal is the same, on its side. They must take turns, beginning and ending with a vertical one.
func MostRotations(rows, cols int) int { return 2 * min((rows-2)/2, cols/2, (rows+cols-1)/6) }

// Rooms makes a grid whose best route has exactly so many rotations: an even number, up to MostRotations.
//
// It is a chain of rooms of random sizes, toward the target. Each is walled below and on the right, but for
// one door, which is in the floor and in the side by turns. The snake must rotate once in every room.
func (g *Generator) Rooms(rows, cols int, walls float64, rotations int) grid.Grid {
	g.scatter(rows, cols, walls)
	if rotations == 0 {
		g.carveRoute(image.Point{}, image.Pt(cols-2, rows-1), false, func(int) bool { return false })
		return g.grid()
	}
	passages, spare := g.passages(rotations - 1)
	heights, widths := g.share(spare.Y, rotations), g.share(spare.X, rotations)
	var entry image.Point
	for room := range rotations {
		exit, arrivesVertical := entry.Add(image.Pt(widths[room], heights[room])), room%2 == 1
		rotatesAt := g.below(widths[room] + heights[room] + 1)
		g.carveRoute(entry, exit, arrivesVertical, func(step int) bool { return step == rotatesAt })
		g.carve(exit.Y, exit.X, 2, 2)
		if room < len(passages) {
			g.enclose(entry, exit.Add(image.Pt(2, 2)))
			g.carve(exit.Y+min(passages[room].Y, 2), exit.X+min(passages[room].X, 2), 1, 1)
			entry = exit.Add(passages[room])
		}
	}
	return g.grid()
}

// passages returns the way from each room's last block to the next room's first, and what they leave of the grid.
func (g *Generator) passages(count int) (all []image.Point, spare image.Point) {
	// Each is one of two ways, of which the second takes a column in place of a row.
	ways := [2][2]image.Point{{{0, 3}, {1, 2}}, {{2, 1}, {3, 0}}}
	trade := image.Pt(1, -1)
	spare = image.Pt(g.cols-2, g.rows-2)
	for i := range count {
		all = append(all, ways[i%2][g.below(2)])
		spare = spare.Sub(all[i])
	}
	for i := g.below(count); spare.X < 0 || spare.Y < 0; i = (i + 1) % count {
		switch isFirstWay := all[i] == ways[i%2][0]; {
		case spare.Y < 0 && isFirstWay:
			all[i], spare = all[i].Add(trade), spare.Sub(trade)
		case spare.X < 0 && !isFirstWay:
			all[i], spare = all[i].Sub(trade), spare.Add(trade)
		}
	}
	return all, spare
}

// WithRoute returns the latest grid again, with a random route carved through it.
func (g *Generator) WithRoute() grid.Grid {
	last := image.Pt(g.cols-2, g.rows-2)
	g.carveRoute(image.Point{}, last, false, func(int) bool { return g.below(6) == 0 })
	g.carve(last.Y, last.X, 2, 2)
	return g.grid()
}

func (g *Generator) below(n int) int { return int(g.rng.Uint64() % uint64(n)) }

// share cuts a total into random parts.
func (g *Generator) share(total, parts int) []int {
	cuts := make([]int, parts)
	for i := range cuts {
		cuts[i] = g.below(total + 1)
	}
	cuts[0] = total
	slices.Sort(cuts)
	for i := parts - 1; i > 0; i-- {
		cuts[i] -= cuts[i-1]
	}
	return cuts
}

// enclose builds the two walls of a room that meet in its corner. The snake never moves toward the others.
func (g *Generator) enclose(entry, corner image.Point) {
	for r := entry.Y; r <= corner.Y && corner.X < g.cols; r++ {
		g.wall(r, corner.X)
	}
	for c := entry.X; c <= min(corner.X, g.cols-1); c++ {
		g.wall(corner.Y, c)
	}
}

// carveRoute frees the cells that a snake needs, whose tail takes a random way from one cell to another.
func (g *Generator) carveRoute(tail, to image.Point, isVertical bool, rotates func(step int) bool) {
	for step := 0; ; step++ {
		switch {
		case rotates(step):
			g.carve(tail.Y, tail.X, 2, 2)
			isVertical = !isVertical
		case isVertical:
			g.carve(tail.Y, tail.X, 2, 1)
		default:
			g.carve(tail.Y, tail.X, 1, 2)
		}
		switch left := to.Sub(tail); {
		case left == image.Point{}:
			return
		case g.below(left.X+left.Y) < left.X:
			tail.X++
		default:
			tail.Y++
		}
	}
}
