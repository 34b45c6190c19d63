// Package scorecard writes the report of check: one page of HTML that needs no network.
package scorecard

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/draw"
	"github.com/snakeq/snakeq/internal/judge"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// picturesPerVerdict keeps the page's size from growing with the claims.
const picturesPerVerdict = 3

// longestClaim is how many characters of one are shown.
const longestClaim = 240

// A Card collects the first failures of each verdict, one to a grid. The zero value has none.
type Card struct {
	failures []failure
	pictures map[record.Verdict]int
	latest   int // the Number of the last grid that has one
}

type failure struct {
	Verdict      record.Verdict
	Place, Claim string
	Picture      template.HTML
}

// Add takes the rows in order.
func (c *Card) Add(r *record.Record, claim judge.Claim) {
	isFailure := r.Verdict != "" && r.Verdict != record.Correct
	if !isFailure || c.pictures[r.Verdict] == picturesPerVerdict || r.Number == c.latest {
		return
	}
	if c.pictures == nil {
		c.pictures = map[record.Verdict]int{}
	}
	c.pictures[r.Verdict]++
	c.latest = r.Number
	picture := draw.New(r.Input.Grid)
	picture.Claim(claim)
	place := record.Place(r.Source, r.Member, r.Index, r.ID)
	if r.Sample > 0 {
		place += fmt.Sprintf(", sample %d", r.Sample)
	}
	c.failures = append(c.failures, failure{
		Verdict: r.Verdict, Place: place, Claim: record.Excerpt(r.Claim, longestClaim),
		Picture: template.HTML(picture.SVG(draw.Small)), //nolint:gosec // it has escaped the users' text
	})
}

// A Heading names what has been checked, as the command line does.
type Heading struct {
	Grids   []string
	Answers string // empty if the claims are in the grids' records
}

// A page is what the template shows.
type page struct {
	Grids, Answers string
	*report.Summary
	Accuracy    line
	ByRotations []line
	Chart       chart
	Verdicts    []line
	Failures    []failure
	Notes       []string
}

// A line is a row of a table: so many of so many.
type line struct {
	Name        string
	Part, Whole int
}

func (l line) Share() float64 { return report.Share(l.Part, l.Whole) }

//go:embed page.html
var pageText string

// Write writes the page. notes are lines of the command's summary, such as how the claims were joined.
func (c *Card) Write(out io.Writer, heading Heading, summary *report.Summary, notes []string) error {
	score := summary.Score
	p := page{
		Grids: names(heading.Grids...), Answers: names(heading.Answers), Summary: summary, Accuracy: line{Part: score.Correct, Whole: score.Rows()},
		Chart: newChart(score.ByRotations), Failures: c.failures, Notes: slices.Concat(notes, summary.MismatchLines()),
	}
	unsolved := line{Name: "no route", Part: score.Correct, Whole: score.Claims}
	for _, n := range slices.Sorted(maps.Keys(score.ByRotations)) {
		t := score.ByRotations[n]
		p.ByRotations = append(p.ByRotations, line{fmt.Sprint(n), t.Correct, t.Claims})
		unsolved.Part -= t.Correct
		unsolved.Whole -= t.Claims
	}
	if unsolved.Whole > 0 {
		p.ByRotations = append(p.ByRotations, unsolved)
	}
	for _, v := range slices.Backward(record.Verdicts) {
		p.Verdicts = append(p.Verdicts, line{string(v), score.Verdicts[v], score.Rows()})
	}
	if score.NotJudged > 0 {
		p.Verdicts = append(p.Verdicts, line{"invalid grid", score.NotJudged, score.Rows()})
	}
	functions := template.FuncMap{"number": report.Number, "percent": report.Percent, "clean": record.Clean}
	t, err := template.New("").Funcs(functions).Parse(pageText)
	if err != nil {
		return err
	}
	return t.Execute(out, p)
}

// names lists the first few paths.
func names(paths ...string) string {
	var shown []string
	for _, path := range paths[:min(len(paths), record.MaxNamed)] {
		if path == "-" {
			path = "stdin"
		}
		shown = append(shown, record.Clean(stores.Redact(path)))
	}
	if more := len(paths) - len(shown); more > 0 {
		shown = append(shown, "and "+report.Number(more)+" more")
	}
	return strings.Join(shown, ", ")
}
