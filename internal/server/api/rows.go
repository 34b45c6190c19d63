package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/munnerz/goautoneg"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

// negotiate returns CSV for a client that prefers it, and else JSON Lines.
func negotiate(r request, out io.Writer) (to record.Target, contentType string) {
	if goautoneg.Negotiate(r.Header.Get("Accept"), []string{"application/jsonl", "text/csv"}) == "text/csv" {
		return record.Target{Out: out, Format: record.CSV}, "text/csv; charset=utf-8"
	}
	return record.Target{Out: out, Format: record.JSONL}, "application/jsonl"
}

// A selection is the rows that a request asks for. Its offset and limit count those that the filter takes.
type selection struct {
	export.Export
	wait bool

	hashes   *server.Limit
	reserved int // what the filter has taken of that limit
}

func parseSelection(r request, to record.Target) (*selection, error) {
	s := new(selection)
	s.Filter.Only = r.list("only")
	var stats bool
	var errs [5]error
	s.Offset, errs[0] = r.number("offset", 0, 0, math.MaxInt)
	s.Limit, errs[1] = r.number("limit", math.MaxInt, 1, math.MaxInt)
	s.wait, errs[2] = r.boolean("wait")
	s.Filter.Unique, errs[3] = r.boolean("unique")
	stats, errs[4] = r.boolean("stats")
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if err := s.Filter.Check(false); err != nil {
		return nil, badRequestf("only: %v", err)
	}
	if r.query.Has("rotations") {
		if err := s.Filter.Rotations.Set(r.query.Get("rotations")); err != nil {
			return nil, badRequestf("rotations: %v", err)
		}
	}
	columns, err := record.ChooseColumns(r.list("fields"))
	switch {
	case err != nil:
		return nil, badRequestf("fields: %v", err)
	case stats && r.query.Has("fields"):
		return nil, badRequestf("give fields or stats, not both")
	case stats:
		s.Sink = record.NewStats(to, false)
	default:
		s.Sink = record.NewResults(to, columns)
	}
	return s, nil
}

// reserve makes sure that the filter may remember so many hashes.
func (s *selection) reserve(hashes int) error {
	switch {
	case !s.Filter.Unique || hashes <= s.reserved:
		return nil
	case hashes > server.MaxUniqueHashes:
		return problemf(http.StatusRequestEntityTooLarge, "too_large", "unique=true takes up to %s rows; add a limit, or use snakeq results --unique",
			report.Number(server.MaxUniqueHashes))
	}
	err := s.hashes.Take(hashes - s.reserved)
	if err == nil {
		s.reserved = hashes
	}
	return err
}

func (s *selection) write(rows []enqueue.Row) error {
	if err := s.reserve(s.Filter.Seen()); err != nil {
		return err
	}
	return export.Rows(&s.Export, rows)
}

// rows streams a batch's rows. What it sends never has a gap, so a client can go on from an offset.
func (s *service) rows(w http.ResponseWriter, r request) error {
	stream := server.NewStream(w, r.Request)
	to, contentType := negotiate(r, stream)
	wanted, err := parseSelection(r, to)
	if err != nil {
		return err
	}
	if err := s.streams.Take(1); err != nil {
		return err
	}
	defer s.streams.Release(1)
	asking, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	status, err := s.client.Status(asking, r.PathValue("id"))
	if err != nil {
		return err
	}

	wanted.hashes = s.hashes
	defer func() { s.hashes.Release(wanted.reserved) }()
	if err := wanted.reserve(min(status.Total, min(wanted.Offset, status.Total)+min(wanted.Limit, status.Total))); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	if status.Waiting != "" {
		w.Header().Set("Snakeq-Waiting", string(status.Waiting))
	}
	switch isUnderWay := status.State == enqueue.Submitting || status.State == enqueue.Running; {
	case status.Output != "": // Results says where its rows are
	case isUnderWay && wanted.wait:
		_, _ = stream.Write(nil) // the headers go now; a later write meets any error
	case isUnderWay && !r.query.Has("limit"):
		return problemf(http.StatusConflict, "incomplete", "batch %q is still %s, with %d of %d grids done; add wait=true to stream its rows",
			status.Batch, status.State, status.Done, status.Total)
	}

	opts := enqueue.ResultsOptions{Wait: wanted.wait, NoGaps: true}
	if wanted.Filter.TakesAll() {
		opts.Offset, wanted.Offset = wanted.Offset, 0
	}
	err = s.client.Results(r.Context(), status.Batch, opts, wanted.write)
	if err == nil || errors.Is(err, export.ErrLimit) {
		err = wanted.Sink.Close()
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
