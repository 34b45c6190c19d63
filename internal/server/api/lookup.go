package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/hashes"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

func (s *service) grid(w http.ResponseWriter, r request) error {
	digits := r.PathValue("hash")
	if !hashes.IsHash(digits) {
		return badRequestf("%.70q is not 12 to 64 hex digits", digits)
	}
	paths, err := r.boolean("paths")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), server.TimeToLookUp(digits, patience))
	defer cancel()
	rows, err := s.client.LookupHashes(ctx, []string{digits}, enqueue.LookupOptions{Paths: paths})
	switch {
	case err != nil:
		return err
	case rows[0].Outcome == enqueue.NotCached && paths:
		return problemf(http.StatusNotFound, "not_cached", "the cache has no answer with a path for %s", digits)
	case rows[0].Outcome == enqueue.NotCached:
		return problemf(http.StatusNotFound, "not_cached", "the cache has no answer for %s", digits)
	case rows[0].Outcome == enqueue.Invalid:
		return badRequestf("%s", rows[0].Error)
	}
	return sendJSON(w, http.StatusOK, rows[0])
}

func (s *service) lookup(w http.ResponseWriter, r request) error {
	return s.answerBody(w, r, s.uploadLimit(), s.lookups, s.lookUpAll)
}

func (s *service) solve(w http.ResponseWriter, r request) error {
	limit := s.uploadLimit()
	if limit.bytes >= smallBody {
		limit = sizeLimit{smallBody, " here; submit a larger one to " + s.url("/batches")}
	}
	return s.answerBody(w, r, limit, s.solves, s.solveAll)
}

// An answerer writes a row for each grid or hash of a body.
type answerer func(r request, content io.Reader, settings *config.Settings, out *export.Export) (notes []string, _ error)

// answerBody answers only once it has read the whole body. Most clients read nothing
// before they have sent all, so a reply that began earlier could wait for ever.
func (s *service) answerBody(w http.ResponseWriter, r request, size sizeLimit, limit *server.Limit, answer answerer) error {
	settings, err := r.settings(s.settings)
	if err != nil {
		return err
	}
	content, err := s.openBody(w, r, size)
	if err != nil {
		return err
	}
	if err := r.await(limit); err != nil {
		return err
	}
	defer limit.Release(1)

	var reply spool
	defer reply.remove()
	to, contentType := negotiate(r, &reply)
	notes, err := answer(r, content, settings, &export.Export{Sink: record.NewResults(to, record.RowColumns)})
	if err == nil {
		content.skipRest()
	}
	if err := cmp.Or(content.leave(), err); err != nil {
		return err
	}

	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.FormatInt(reply.size, 10))
	for _, note := range notes {
		w.Header().Add("Snakeq-Note", strconv.QuoteToASCII(fmt.Sprintf("%.400s", note)))
	}
	server.AllowReply(w)
	_, _ = io.Copy(server.NewStream(w, r.Request), reply.content()) // by its length, the client sees a reply that is cut short
	return nil
}

func (s *service) lookUpAll(r request, content io.Reader, settings *config.Settings, out *export.Export) (notes []string, _ error) {
	opts := enqueue.LookupOptions{Paths: settings.Paths}
	content, isList := hashes.Detect(content, settings.Input)
	if isList {
		list := hashes.Lookup{Client: s.client, Options: opts, Emit: emitTo(out)}
		return nil, list.ReadLines(r.Context(), content)
	}
	input, err := r.grids(content, settings.Input)
	if err != nil {
		return nil, err
	}
	err = s.client.Lookup(r.Context(), input.All(), opts, emitTo(out))
	return fileNotes(input), cmp.Or(err, out.Sink.Close())
}

func (s *service) solveAll(r request, content io.Reader, settings *config.Settings, out *export.Export) (notes []string, _ error) {
	input, err := r.grids(content, settings.Input)
	if err != nil {
		return nil, err
	}
	opts := enqueue.AnswerOptions{Paths: settings.Paths, CacheTTL: s.settings.CacheTTL}
	uncached, err := s.client.Answer(r.Context(), input.All(), opts, emitTo(out))
	notes = fileNotes(input)
	if uncached > 0 {
		notes = append(notes, "warning: the cache fails or is full, and did not take "+report.Count(uncached, "answer"))
	}
	return notes, cmp.Or(err, out.Sink.Close())
}

func emitTo(out *export.Export) func([]enqueue.Row) error {
	return func(rows []enqueue.Row) error { return export.Rows(out, rows) }
}
