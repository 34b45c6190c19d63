package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

// upload submits a request's body as a batch, or resumes one with it.
func (s *service) upload(w http.ResponseWriter, r request) error {
	settings, err := r.settings(s.settings)
	if err != nil {
		return err
	}
	id := r.query.Get("batch")
	if id == "" && r.query.Has("batch") {
		return badRequestf("batch: give a name, or leave the parameter out")
	}
	content, err := s.openBody(w, r, s.uploadLimit())
	if err != nil {
		return err
	}
	input, err := r.grids(content, settings.Input)
	if err != nil {
		return err
	}
	if err := r.await(s.uploads); err != nil {
		return err
	}
	defer s.uploads.Release(1)

	opening, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	opts := settings.BatchOptions()
	opts.ID, opts.Submitter = id, "upload@"+server.Hostname(r.RemoteAddr)
	if !r.query.Has("priority") && opts.Priority == enqueue.Normal {
		opts.Priority = "" // a resume warns only of one that was asked for
	}
	batch, err := s.client.Open(opening, opts)
	if err != nil {
		return err
	}
	w.Header().Set("Location", s.url("/batches/"+batch.ID()))
	err = batch.Submit(r.Context(), input.All())
	if err == nil {
		content.skipRest()
	}
	if bodyErr := content.leave(); err != nil {
		p := problemOf(cmp.Or(bodyErr, err))
		p.Batch = batch.ID()
		s.log.Warn("an upload has stopped", "batch", p.Batch, "cause", cmp.Or(bodyErr, err))
		return p
	}

	notes := fileNotes(input)
	if opts.Priority != "" && opts.Priority != batch.Priority() {
		notes = append(notes, fmt.Sprintf("warning: the batch keeps its priority %s, since a resume cannot change it", batch.Priority()))
	}
	return promptly(func(w http.ResponseWriter, r request) error {
		status, err := s.client.Status(r.Context(), batch.ID())
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusCreated, withNotes(status, notes))
	})(w, r)
}

// withNotes adds a field at the end of a status.
func withNotes(status enqueue.Status, notes []string) json.RawMessage {
	columns := report.StatusColumns
	if len(notes) > 0 {
		list, _ := json.Marshal(notes) // strings cannot fail
		set := func(_ *enqueue.Status, v *field.Value) { v.SetField(&field.Field{JSON: list}) }
		columns = append(slices.Clip(columns), record.Column[enqueue.Status]{Name: "notes", Value: set})
	}
	return columns.JSON(&status)
}
