package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A filter is the one that a page's query asks for.
type filter struct {
	record.Filter
	Outcome string // or "mismatch"
	Query   string // for the link of a download
}

var errFilter = errors.New("the filter cannot be read")

func parseFilter(r *http.Request) (filter, error) {
	f := filter{Outcome: r.FormValue("only")}
	query := url.Values{}
	if f.Outcome != "" {
		f.Only = []string{f.Outcome}
		query.Set("only", f.Outcome)
	}
	err := f.Check(false)
	if text := strings.TrimSpace(r.FormValue("rotations")); text != "" && err == nil {
		err = f.Rotations.Set(text)
		query.Set("rotations", text)
	}
	if err != nil {
		return f, fmt.Errorf("%w: %w", errFilter, err)
	}
	if len(query) > 0 {
		f.Query = "?" + query.Encode()
	}
	return f, nil
}

// A search is the rows that a page has looked through for those that its filter takes.
type search struct {
	From, To    int // half open
	First, Next string
}

// searchTime bounds one page's search. Rows have no index, so a large batch takes several pages.
const searchTime = time.Second

var errTimeUp = errors.New("the time of the search is up")

// A rowList is the record.Sink that keeps the rows.
type rowList struct{ rows []enqueue.Row }

func (l *rowList) Add(r *record.Record) error {
	l.rows = append(l.rows, enqueue.Row(*r.Row))
	return nil
}

func (*rowList) Flush() error { return nil }
func (*rowList) Close() error { return nil }

func (s *Site) search(ctx context.Context, r *http.Request, batch enqueue.Status, f *record.Filter) ([]enqueue.Row, search, error) {
	from, _ := strconv.Atoi(r.FormValue("from")) // anything else is the start
	from = min(max(from, 0), batch.Total)
	page := new(rowList)
	// One more row shows that there is a next page, and where that begins.
	e, start := &export.Export{Filter: *f, Sink: page, Limit: itemsAPage + 1}, time.Now()
	err := s.client.Results(ctx, batch.Batch, enqueue.ResultsOptions{NoGaps: true, Offset: from}, func(rows []enqueue.Row) error {
		if e.Counts.Grids > 0 && time.Since(start) > searchTime {
			return errTimeUp
		}
		return export.Rows(e, rows)
	})
	found, done := page.rows, search{From: from, To: from + e.Counts.Grids}
	if len(found) > itemsAPage {
		found = found[:itemsAPage]
		done.To--
	}
	if from > 0 {
		done.First = link(r, "from", 0, "rows")
	}
	if errors.Is(err, errTimeUp) || errors.Is(err, export.ErrLimit) {
		done.Next = link(r, "from", done.To, "rows")
	} else if err != nil && !errors.Is(err, enqueue.ErrIncomplete) {
		return nil, done, err
	}
	return found, done, nil
}
