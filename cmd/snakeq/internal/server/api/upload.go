package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/options"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/enqueue"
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
	content, err := s.openBody(w, r)
	if err != nil {
		return err
	}
	input, err := r.grids(content, settings.Input)
	if err != nil {
		return err
	}
	if err := s.uploads.take("uploads"); err != nil {
		return err
	}
	defer s.uploads.leave()

	opening, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	batch, err := s.client.Open(opening, options.Batch(settings, id, nil))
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
		s.log.Warn("an upload has stopped", "batch", p.Batch, "cause", p.Detail)
		return p
	}

	var files report.Files
	files.Add(input)
	return promptly(func(w http.ResponseWriter, r request) error {
		status, err := s.client.Status(r.Context(), batch.ID())
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusCreated, withNotes(status, files.Remarks()))
	})(w, r)
}

// withNotes adds a field at the end of a status.
func withNotes(status enqueue.Status, notes []string) json.RawMessage {
	object := objects(report.WriteStatuses, status)[0]
	if len(notes) == 0 {
		return object
	}
	list, _ := json.Marshal(notes) // strings cannot fail
	return fmt.Appendf(bytes.TrimSuffix(object, []byte("}")), `,"notes":%s}`, list)
}
