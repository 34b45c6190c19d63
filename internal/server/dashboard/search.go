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

var errSearched = errors.New("the page is full, or its time is up")

func (s *Site) search(ctx context.Context, r *http.Request, batch enqueue.Status, f *record.Filter) (found []enqueue.Row, _ search, _ error) {
	from, _ := strconv.Atoi(r.FormValue("from")) // anything else is the start
	from = min(max(from, 0), batch.Total)
	done, start := search{From: from, To: from}, time.Now()
	err := s.client.Results(ctx, batch.Batch, enqueue.ResultsOptions{NoGaps: true, Offset: from}, func(rows []enqueue.Row) error {
		if done.To > from && time.Since(start) > searchTime {
			return errSearched
		}
		for i := range rows {
			if f.Takes(&record.Record{Row: &rows[i]}) {
				if len(found) == itemsAPage {
					return errSearched
				}
				found = append(found, rows[i])
			}
			done.To++
		}
		return nil
	})
	if from > 0 {
		done.First = link(r, "from", 0, "rows")
	}
	if errors.Is(err, errSearched) {
		done.Next = link(r, "from", done.To, "rows")
	} else if err != nil && !errors.Is(err, enqueue.ErrIncomplete) {
		return nil, done, err
	}
	return found, done, nil
}
