package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/web"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/solver"
)

const (
	rowsAPage  = 50
	maxInvalid = 20
)

type batchPage struct {
	progress
	ByOutcome, ByTurns  []bar
	Rows, InvalidRows   []enqueue.Row
	Page, Pages         int
	Previous, Next      int // 0 if there is none
	HasIDs, HasExpected bool
}

type bar struct {
	Label       string
	Count, Most int
}

func (s *Site) batch(ctx context.Context, r *http.Request) (page, error) {
	d, err := s.client.Detail(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	p := &batchPage{progress: s.rates.progress(d), Pages: max(1, (d.Total+rowsAPage-1)/rowsAPage)}
	p.addCharts()
	p.Page, _ = strconv.Atoi(r.FormValue("page")) // anything else is the first
	p.Page = min(max(p.Page, 1), p.Pages)
	p.Previous = p.Page - 1
	if p.Page < p.Pages {
		p.Next = p.Page + 1
	}
	if p.Rows, err = s.client.Rows(ctx, d.Batch, (p.Page-1)*rowsAPage, rowsAPage); err != nil {
		return page{}, err
	}
	if d.Invalid > 0 {
		if p.InvalidRows, err = s.client.InvalidRows(ctx, d.Batch, maxInvalid); err != nil {
			return page{}, err
		}
	}
	p.HasIDs = slices.ContainsFunc(p.Rows, func(r enqueue.Row) bool { return r.ID != "" })
	p.HasExpected = slices.ContainsFunc(p.Rows, func(r enqueue.Row) bool { return r.Expected != nil })
	return page{Title: d.Batch, Live: !p.Ended(), Batch: p}, nil
}

func (p *batchPage) addCharts() {
	for _, outcome := range []solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, enqueue.Invalid} {
		p.ByOutcome = append(p.ByOutcome, bar{string(outcome), p.Outcomes[outcome], max(p.Done, 1)})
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
		p.ByTurns = append(p.ByTurns, bar{label, bucket.Count, tallest})
	}
}

func (s *Site) action(do func(context.Context, string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := do(r.Context(), r.PathValue("id")); err != nil {
			s.problem(w, r, err)
			return
		}
		http.Redirect(w, r, "/batches/"+r.PathValue("id"), http.StatusSeeOther) // do has checked the name
	}
}

// download streams a batch's rows. The file's name tells if the batch is not done.
func (s *Site) download(format, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, err := s.client.Status(r.Context(), r.PathValue("id"))
		if err != nil {
			s.problem(w, r, err)
			return
		}
		name := status.Batch
		if status.State != enqueue.Done {
			name += ".partial"
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, name, format))
		out := report.NewResults(report.Target{Out: w, Format: format}, report.DefaultColumns(false))
		err = s.client.Results(r.Context(), status.Batch, enqueue.ResultsOptions{}, func(rows []enqueue.Row) error {
			return errors.Join(http.NewResponseController(w).SetWriteDeadline(time.Now().Add(web.RequestTime)), out.Write(rows))
		})
		if status.State != enqueue.Done && errors.Is(err, enqueue.ErrIncomplete) {
			err = nil // the name says that it is partial
		}
		if err != nil || out.Flush() != nil {
			panic(http.ErrAbortHandler) // so that the browser does not keep it as a whole file
		}
	}
}
