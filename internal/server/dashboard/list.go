package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

// unfinished is in the filter beside the states.
const unfinished = "unfinished"

// A batchList is one page of the batches that a filter takes: the unfinished ones first, and among each the newest first.
type batchList struct {
	State, Name string
	Batches     []progress
	Found, All  int
	Pager       pager
}

// A stateCount is one choice of the filter.
type stateCount struct {
	State string
	Count int
}

// countStates leaves out those that no batch has, but for the chosen one.
func countStates(list *server.BatchList, counts map[enqueue.State]int, chosen string) []stateCount {
	all := []stateCount{{unfinished, len(list.Unfinished)}}
	for _, state := range server.States {
		all = append(all, stateCount{string(state), counts[state]})
	}
	return slices.DeleteFunc(all, func(c stateCount) bool { return c.Count == 0 && c.State != chosen })
}

func newBatchList(r *http.Request, all []*enqueue.Detail) batchList {
	l := batchList{State: r.FormValue("state"), Name: strings.TrimSpace(r.FormValue("name")), All: len(all)}
	if r.URL.Query().Has(unfinished) {
		l.State = unfinished
	}
	var open, ended []*enqueue.Detail
	name := strings.ToLower(l.Name)
	for _, d := range slices.Backward(all) {
		hasState := l.State == "" || l.State == string(d.State) || l.State == unfinished && !d.State.Ended()
		switch {
		case !hasState || name != "" && !strings.Contains(strings.ToLower(d.Batch), name):
		case d.State.Ended():
			ended = append(ended, d)
		default:
			open = append(open, d)
		}
	}
	found := append(open, ended...) //nolint:gocritic // open is not used again
	l.Found, l.Pager = len(found), newPager(r, "page", "batch-list", len(found))
	found = found[l.Pager.start():]
	for _, d := range found[:min(len(found), itemsAPage)] {
		l.Batches = append(l.Batches, progress{d})
	}
	return l
}

// progress is a batch as the pages show it.
type progress struct{ *enqueue.Detail }

// InBytes reports whether the number of the batch's grids is not known yet.
func (p progress) InBytes() bool { return p.Shared && p.State != enqueue.Done }

// IsGrowing reports whether the batch's size is not known yet, since its grids are still being sent.
func (p progress) IsGrowing() bool {
	return p.Bytes == 0 && (p.State == enqueue.Submitting || p.State == enqueue.Interrupted)
}

// Speed returns its grids a second: lately, or over its whole life once it has ended.
func (p progress) Speed() float64 {
	if took := p.Finished.Sub(p.Created); took > 0 {
		return float64(p.Done) / took.Seconds()
	}
	return p.Rate
}

// Time says how long it took, or is going to take.
func (p progress) Time() string { return cmp.Or(report.Time(&p.Status), "–") }
