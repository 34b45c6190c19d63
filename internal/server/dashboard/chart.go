package dashboard

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// A chart is the throughput as stacked bars, in a box of chartWidth by chartHeight.
type chart struct {
	Layers     []layer
	Rate, Peak int // grids a second: now, and at the top of the box
	Span       time.Duration

	shares map[string]share
}

const chartWidth, chartHeight = 1500, 200

// A layer is the bars of one worker, as the data of an SVG path.
type layer struct{ Worker, Path string }

// A share is one worker's part of a chart.
type share struct {
	Rate    int // now
	Percent int // of all grids in the chart
}

// newChart shows at least a minute, and grows with the time that has been watched.
func newChart(intervals []interval, now time.Time) chart {
	c := chart{Span: time.Minute, shares: map[string]share{}}
	if len(intervals) == 0 {
		return c
	}
	c.Span = min(now.Sub(intervals[0].from).Truncate(time.Minute)+time.Minute, historyTime)

	var workers []string // in the order in which they began
	grids := map[string]float64{}
	var allGrids, peak float64
	for _, i := range intervals {
		var rate float64
		for _, id := range slices.Sorted(maps.Keys(i.rates)) {
			if grids[id] == 0 {
				workers = append(workers, id)
			}
			grids[id] += float64(i.grids[id])
			allGrids += float64(i.grids[id])
			rate += i.rates[id]
		}
		peak, c.Rate = max(peak, rate), int(math.Round(rate))
	}
	c.Peak = int(math.Ceil(peak))

	x := func(t time.Time) float64 { return max(chartWidth*(1-now.Sub(t).Seconds()/c.Span.Seconds()), 0) }
	stacked := make([]float64, len(intervals))
	for _, id := range workers {
		var path strings.Builder
		for k, i := range intervals {
			if height := chartHeight * i.rates[id] / peak; height > 0 {
				fmt.Fprintf(&path, "M%.0f %.1fH%.0fv%.1fH%.0fz", x(i.from), chartHeight-stacked[k], x(i.to), -height, x(i.from))
				stacked[k] += height
			}
		}
		c.shares[id] = share{Rate: int(math.Round(intervals[len(intervals)-1].rates[id])), Percent: int(math.Round(100 * grids[id] / allGrids))}
		c.Layers = append(c.Layers, layer{id, path.String()})
	}
	return c
}

// Minutes returns the time that the chart covers.
func (c chart) Minutes() int { return int(c.Span.Minutes()) }
