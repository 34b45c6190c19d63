package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A page names so many invalid rows, failed tasks and tasks in hand.
const maxInvalid, maxFailures, maxTasks = 20, 20, 200

type batchPage struct {
	progress
	ByOutcome, ByRotations []bar
	InHand                 []enqueue.Task
	Failures               []enqueue.Failure
	AllInHand, AllFailures int
	InvalidRows            []enqueue.Row
	Rows                   []row
	HasIDs, HasExpected    bool

	Filter filter
	Pager  pager  // without a filter
	Search search // with one
}

type row struct {
	*enqueue.Row
	Rotations string // empty unless the grid is solved
}

type bar struct {
	Label       string
	Count, Most int
	Link        string // to its rows, if Redis has them
}

func batchPath(id string) string { return "/batches/" + id }

func (s *Site) batch(ctx context.Context, r *http.Request) (page, error) {
	d, err := s.client.Detail(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	p := &batchPage{progress: progress{&d}}
	p.addCharts()
	if err := s.addTasks(ctx, p); err != nil {
		return page{}, err
	}
	shown := page{Title: d.Batch, Live: !d.State.Ended(), Batch: p}
	if d.Output != "" {
		return shown, nil // its rows are in files, which the server never opens
	}
	if p.Filter, err = parseFilter(r); err != nil {
		return page{}, err
	}
	var rows []enqueue.Row
	if p.Filter.TakesAll() {
		p.Pager = newPager(r, "page", "rows", d.Total)
		rows, err = s.client.Rows(ctx, d.Batch, p.Pager.start(), itemsAPage)
	} else {
		rows, p.Search, err = s.search(ctx, r, d.Status, &p.Filter.Filter)
	}
	if err != nil {
		return page{}, err
	}
	p.addRows(rows)
	if d.Invalid > 0 {
		if p.InvalidRows, err = s.client.InvalidRows(ctx, d.Batch, maxInvalid); err != nil {
			return page{}, err
		}
	}
	return shown, nil
}

func (s *Site) addTasks(ctx context.Context, p *batchPage) error {
	if p.State.Ended() {
		return nil
	}
	tasks, err := s.client.Tasks(ctx)
	tasks = slices.DeleteFunc(tasks, func(t enqueue.Task) bool { return t.Batch != p.Batch })
	p.InHand, p.AllInHand = tasks[:min(len(tasks), maxTasks)], len(tasks)
	if err == nil && p.State == enqueue.Failed {
		p.Failures, p.AllFailures, err = s.client.Failures(ctx, p.Batch, maxFailures)
	}
	return err
}

func (p *batchPage) addRows(rows []enqueue.Row) {
	for _, r := range rows {
		shown := row{Row: &r}
		if n, isSolved := (*record.Row)(&r).Rotations(); isSolved {
			shown.Rotations = strconv.Itoa(n)
		}
		p.Rows = append(p.Rows, shown)
		p.HasIDs = p.HasIDs || r.ID != ""
		p.HasExpected = p.HasExpected || r.Expected != nil
	}
}

func (p *batchPage) addCharts() {
	for _, outcome := range record.BatchOutcomes {
		p.ByOutcome = append(p.ByOutcome, bar{string(outcome), p.Outcomes[outcome], max(p.Done, 1), p.rowsLink("only=" + string(outcome))})
	}
	tallest := 0
	for _, bucket := range p.Rotations {
		tallest = max(tallest, bucket.Count)
	}
	for _, bucket := range p.Rotations {
		label := strconv.Itoa(bucket.Least)
		if bucket.Most > bucket.Least {
			label += "–" + strconv.Itoa(bucket.Most)
		}
		link := p.rowsLink(fmt.Sprintf("rotations=%d:%d", bucket.Least, bucket.Most))
		p.ByRotations = append(p.ByRotations, bar{label, bucket.Count, tallest, link})
	}
}

func (p *batchPage) rowsLink(filter string) string {
	if p.Output != "" {
		return ""
	}
	return "?" + filter + "#rows"
}

// action does something to a batch, and then leads to the path that next returns.
func (s *Site) action(do func(context.Context, string) error, next func(id string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := do(r.Context(), r.PathValue("id")); err != nil {
			s.problem(w, r, err)
			return
		}
		http.Redirect(w, r, s.settings.BasePath+next(r.PathValue("id")), http.StatusSeeOther) // do has checked the name
	}
}
