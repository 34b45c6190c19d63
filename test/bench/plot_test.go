//go:build full

package bench

import "fmt"

// A curve has a speed-up for each of workerCounts.
type curve struct {
	label    string
	speedups []float64
}

// plot draws curves as an SVG picture, beside the line of perfect scaling.
func plot(curves []curve) []byte {
	x := func(workers int) float64 { return 60 + 65*float64(workers) }
	y := func(speedup float64) float64 { return 340 - 38*speedup }
	svg := []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 390" width="660" font-family="sans-serif" font-size="14" fill="#333">` + "\n")
	add := func(format string, args ...any) { svg = fmt.Appendf(svg, format+"\n", args...) }
	add(`<rect width="660" height="390" fill="#fff"/>`)
	for speedup := 0.0; speedup <= 8; speedup += 2 {
		add(`<path d="M60 %.0fH600" stroke="#e4e4e4"/><text x="52" y="%.0f" text-anchor="end">%.0fx</text>`, y(speedup), y(speedup)+5, speedup)
	}
	for _, workers := range workerCounts {
		add(`<text x="%.0f" y="360" text-anchor="middle">%d</text>`, x(workers), workers)
	}
	add(`<text x="330" y="382" text-anchor="middle">workers</text><text x="20" y="20">speed, against one worker</text>`)
	add(`<path d="M%.0f %.0fL%.0f %.0f" stroke="#999" stroke-dasharray="4 4"/>`, x(1), y(1), x(8), y(8))
	for i, c := range curves {
		colour, points := []string{"#0b6bcb", "#c2570c", "#666"}[i], ""
		for j, workers := range workerCounts {
			points += fmt.Sprintf("%.0f,%.1f ", x(workers), y(c.speedups[j]))
			add(`<circle cx="%.0f" cy="%.1f" r="4" fill="%s"/>`, x(workers), y(c.speedups[j]), colour)
		}
		add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, points, colour)
		add(`<text x="72" y="%d" fill="%s">%s: %.1fx</text>`, 58+20*i, colour, c.label, c.speedups[len(c.speedups)-1])
	}
	return append(svg, "</svg>\n"...)
}
