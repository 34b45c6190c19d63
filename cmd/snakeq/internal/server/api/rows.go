package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/munnerz/goautoneg"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/server"
	"github.com/snakeq/snakeq/enqueue"
)

// negotiate returns CSV for a client that prefers it, and else JSON Lines.
func negotiate(r request, out io.Writer) (to report.Target, contentType string) {
	if goautoneg.Negotiate(r.Header.Get("Accept"), []string{"application/jsonl", "text/csv"}) == "text/csv" {
		return report.Target{Out: out, Format: report.CSV}, "text/csv; charset=utf-8"
	}
	return report.Target{Out: out, Format: report.JSONL}, "application/jsonl"
}

// A selection is the rows that a request asks for. Its offset and limit count those that the filter takes.
type selection struct {
	filter        report.Filter
	offset, limit int
	wait          bool
	sink          report.Sink
}

func parseSelection(r request, to report.Target) (*selection, error) {
	s := &selection{filter: report.Filter{Only: r.list("only")}}
	var stats bool
	var errs [5]error
	s.offset, errs[0] = r.number("offset", 0, 0, math.MaxInt)
	s.limit, errs[1] = r.number("limit", math.MaxInt, 1, math.MaxInt)
	s.wait, errs[2] = r.boolean("wait")
	s.filter.Unique, errs[3] = r.boolean("unique")
	stats, errs[4] = r.boolean("stats")
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if err := s.filter.Check(false); err != nil {
		return nil, badRequestf("only: %v", err)
	}
	if r.query.Has("rotations") {
		if err := s.filter.Rotations.Set(r.query.Get("rotations")); err != nil {
			return nil, badRequestf("rotations: %v", err)
		}
	}
	columns, err := report.ChooseColumns(r.list("fields"), false)
	switch {
	case err != nil:
		return nil, badRequestf("fields: %v", err)
	case stats && r.query.Has("fields"):
		return nil, badRequestf("give fields or stats, not both")
	case stats:
		s.sink = report.NewStats(to, report.StatsColumns(false))
	default:
		s.sink = report.NewResults(to, columns)
	}
	return s, nil
}

var errLimit = errors.New("the limit is reached")

func (s *selection) write(rows []enqueue.Row) error {
	p := report.Page{Rows: rows}
	for i := range rows {
		if !s.filter.TakesRow(&rows[i]) {
			continue
		}
		if s.offset > 0 {
			s.offset--
			continue
		}
		if err := s.sink.Add(&p, i); err != nil {
			return err
		}
		s.limit--
		if s.limit == 0 {
			return errLimit
		}
	}
	return s.sink.Flush()
}

// rows streams a batch's rows. What it sends never has a gap, so a client can go on from an offset.
func (s *service) rows(w http.ResponseWriter, r request) error {
	stream := server.NewStream(w, r.Request)
	to, contentType := negotiate(r, stream)
	wanted, err := parseSelection(r, to)
	if err != nil {
		return err
	}
	if err := s.streams.take("streams of rows"); err != nil {
		return err
	}
	defer s.streams.leave()
	asking, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	status, err := s.client.Status(asking, r.PathValue("id"))
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", contentType)
	if status.Waiting != "" {
		w.Header().Set("Snakeq-Waiting", string(status.Waiting))
	}
	switch isUnderWay := status.State == enqueue.Submitting || status.State == enqueue.Running; {
	case isUnderWay && wanted.wait:
		_, _ = stream.Write(nil) // the headers go now; a later write meets any error
	case isUnderWay && !r.query.Has("limit"):
		return problemf(http.StatusConflict, "incomplete", "batch %q is still %s, with %d of %d grids done; add wait=true to stream its rows",
			status.Batch, status.State, status.Done, status.Total)
	}

	opts := enqueue.ResultsOptions{Wait: wanted.wait, NoGaps: true}
	if wanted.filter.TakesAll() {
		opts.Offset, wanted.offset = wanted.offset, 0
	}
	err = s.client.Results(r.Context(), status.Batch, opts, wanted.write)
	if err == nil || errors.Is(err, errLimit) {
		err = wanted.sink.Close()
	}
	if err != nil && stream.Started() {
		if r.Context().Err() == nil {
			s.log.Warn("a stream of rows is broken off", "cause", err.Error())
		}
		stream.BreakOff()
	}
	server.AllowReply(w)
	return err
}
