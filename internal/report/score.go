package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/snakeq/snakeq/internal/output/record"
)

func scoreLines(s *record.Score) []string {
	line := fmt.Sprintf("%s of %s correct (%s)", Number(s.Correct), Number(s.Rows()), Percent(Share(s.Correct, s.Rows())))
	for _, v := range record.Verdicts {
		if n := s.Verdicts[v]; n > 0 && v != record.Correct {
			line += fmt.Sprint(", ", Number(n), " ", v)
		}
	}
	if s.NotJudged > 0 {
		line += ", " + Number(s.NotJudged) + " not judged, since the grid is invalid"
	}
	if !s.HasSamples {
		return []string{line}
	}
	var chances []string
	for _, p := range s.PassAt() {
		chances = append(chances, fmt.Sprintf("pass@%d %s", p.K, Percent(p.Chance)))
	}
	return []string{line, strings.Join(chances, ", ")}
}

// Share returns a part of a whole, from 0 to 1.
func Share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Percent rounds a share down, so that 100% means all.
func Percent(share float64) string {
	const noise = 1e-9 // of floating point
	return fmt.Sprintf("%.1f%%", math.Floor(1000*share+noise)/10)
}
