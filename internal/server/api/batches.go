package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

func (s *service) status(w http.ResponseWriter, r request) error {
	status, err := s.client.Status(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, report.StatusColumns.JSON(&status))
}

func (s *service) thenStatus(action func(context.Context, string) error) func(http.ResponseWriter, request) error {
	return func(w http.ResponseWriter, r request) error {
		if err := action(r.Context(), r.PathValue("id")); err != nil {
			return err
		}
		return s.status(w, r)
	}
}

func (s *service) remove(w http.ResponseWriter, r request) error {
	if err := s.client.Remove(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// A listPage is a part of a list.
type listPage struct {
	Batches []json.RawMessage `json:"batches,omitzero"`
	Workers []json.RawMessage `json:"workers,omitzero"`
	Total   int               `json:"total"`
	Next    string            `json:"next,omitzero"`
	AsOf    time.Time         `json:"as_of,omitzero"` // of a list that may be some seconds old
}

const defaultPage, maxPage = 100, 1000

// cutPage returns the items that a request asks for, and their page without them.
func cutPage[T any](r request, all []T) ([]T, listPage, error) {
	offset, offsetErr := r.number("offset", 0, 0, math.MaxInt)
	limit, limitErr := r.number("limit", defaultPage, 1, maxPage)
	start := min(offset, len(all))
	end := min(start+limit, len(all))
	p := listPage{Total: len(all)}
	if end < len(all) {
		p.Next = fmt.Sprintf("%s?offset=%d&limit=%d", r.URL.Path, end, limit)
	}
	return all[start:end], p, cmp.Or(offsetErr, limitErr)
}

func (s *service) listBatches(w http.ResponseWriter, r request) error {
	list, err := s.batches.List(r.Context())
	if err != nil {
		return err
	}
	details, p, err := cutPage(r, list.Batches)
	if err != nil {
		return err
	}
	var statuses []enqueue.Status
	for _, d := range details {
		statuses = append(statuses, d.Status)
	}
	p.Batches = objects(report.StatusColumns, statuses...)
	if list.IsLagging() {
		p.AsOf = list.Taken.UTC().Truncate(time.Second)
	}
	return sendJSON(w, http.StatusOK, p)
}

func (s *service) listWorkers(w http.ResponseWriter, r request) error {
	all, err := report.Workers(r.Context(), s.client)
	if err != nil {
		return err
	}
	workers, p, err := cutPage(r, all)
	if err != nil {
		return err
	}
	p.Workers = objects(report.WorkerColumns, workers...)
	return sendJSON(w, http.StatusOK, p)
}

// objects returns the JSON that a command prints for each item.
func objects[T any](columns record.Columns[T], items ...T) []json.RawMessage {
	list := make([]json.RawMessage, len(items))
	for i := range items {
		list[i] = columns.JSON(&items[i])
	}
	return list
}

func sendJSON[T any](w http.ResponseWriter, status int, value T) error {
	w.Header().Set("Content-Type", "application/json")
	server.AllowReply(w)
	w.WriteHeader(status)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // a client that has left needs no answer
	return nil
}
