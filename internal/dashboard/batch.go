package dashboard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
)

const (
	rowsAPage  = 50
	maxInvalid = 20
)

type batchPage struct {
	progress
	Workers             int
	ByOutcome, ByTurns  []bar
	Rows, InvalidRows   []task.Row
	Page, Pages         int
	Previous, Next      int // 0 if there is none
	HasIDs, HasExpected bool
}

type bar struct {
	Label       string
	Count, Most int
}

func (s *Site) batch(ctx context.Context, r *http.Request) (page, error) {
	b, err := s.store.Batch(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	workers, err := s.store.Workers(ctx)
	if err != nil {
		return page{}, err
	}
	p := &batchPage{progress: s.rates.progress(b), Workers: len(workers), Pages: max(1, (b.Total+rowsAPage-1)/rowsAPage)}
	p.addCharts()
	p.Page, _ = strconv.Atoi(r.FormValue("page")) // anything else is the first
	p.Page = min(max(p.Page, 1), p.Pages)
	p.Previous, p.Next = p.Page-1, (p.Page+1)%(p.Pages+1)
	if p.Rows, err = s.rowsFrom(ctx, b, (p.Page-1)*rowsAPage); err != nil {
		return page{}, err
	}
	if p.InvalidRows, err = s.invalidRows(ctx, b); err != nil {
		return page{}, err
	}
	p.HasIDs = slices.ContainsFunc(p.Rows, func(r task.Row) bool { return r.ID != "" })
	p.HasExpected = slices.ContainsFunc(p.Rows, func(r task.Row) bool { return r.Expected != nil })
	return page{Title: b.Name, Live: !b.Ended(), Batch: p}, nil
}

func (p *batchPage) addCharts() {
	for _, outcome := range task.Outcomes {
		p.ByOutcome = append(p.ByOutcome, bar{string(outcome), p.Outcomes[outcome], max(p.Done, 1)})
	}
	p.ByOutcome = append(p.ByOutcome, bar{string(enqueue.Invalid), p.Invalid, max(p.Done, 1)})
	buckets := slices.Sorted(maps.Keys(p.Rotations))
	if len(buckets) == 0 {
		return
	}
	tallest := slices.Max(slices.Collect(maps.Values(p.Rotations)))
	for n := buckets[0]; n <= buckets[len(buckets)-1]; {
		least, most := store.RotationBucket(n)
		label := strconv.Itoa(least)
		if most > least {
			label += "–" + strconv.Itoa(most)
		}
		p.ByTurns, n = append(p.ByTurns, bar{label, p.Rotations[least], tallest}), most+2
	}
}

// rowsFrom returns a page of rows, up to the first chunk that is not committed.
func (s *Site) rowsFrom(ctx context.Context, b *store.Batch, first int) (rows []task.Row, _ error) {
	if b.Chunks == 0 {
		return nil, nil
	}
	chunk, err := s.store.ChunkOf(ctx, b, first)
	if err != nil {
		return nil, err
	}
	start, err := s.store.FirstRow(ctx, b.Ref, chunk)
	for skip := first - start; err == nil && chunk < b.Chunks && len(rows) < rowsAPage; chunk, skip = chunk+1, 0 {
		var more []task.Row
		if more, err = s.chunkRows(ctx, b, chunk); len(more) <= skip {
			break
		}
		rows = append(rows, more[skip:min(len(more), skip+rowsAPage-len(rows))]...)
	}
	return rows, err
}

func (s *Site) invalidRows(ctx context.Context, b *store.Batch) (rows []task.Row, _ error) {
	chunks, err := s.store.InvalidChunks(ctx, b.Ref, maxInvalid)
	for i := 0; err == nil && i < len(chunks) && len(rows) < maxInvalid; i++ {
		var all []task.Row
		all, err = s.chunkRows(ctx, b, chunks[i])
		rows = append(rows, slices.DeleteFunc(all, func(r task.Row) bool { return r.Error == "" })...)
	}
	return rows[:min(len(rows), maxInvalid)], err
}

func (s *Site) chunkRows(ctx context.Context, b *store.Batch, chunk int) ([]task.Row, error) {
	found, err := s.store.Rows(ctx, b.Ref, []int{chunk})
	if err != nil || found[chunk] == nil {
		return nil, err
	}
	return task.DecodeRows(nil, found[chunk])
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
		out := report.NewResults(w, format)
		err = s.client.Results(r.Context(), status.Batch, enqueue.ResultsOptions{}, func(rows []enqueue.Row) error {
			return errors.Join(http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTime)), out.Write(rows))
		})
		if err != nil && (status.State == enqueue.Done || !errors.Is(err, enqueue.ErrIncomplete)) || out.Flush() != nil {
			panic(http.ErrAbortHandler) // so that the browser does not keep it as a whole file
		}
	}
}
