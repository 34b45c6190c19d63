package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/hashes"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/storage"
)

// A problem is an error as RFC 9457 has it.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Code   string `json:"code"`
	Batch  string `json:"batch,omitzero"` // that an upload has left behind
}

func (p *problem) Error() string { return p.Detail }

func problemf(status int, code, format string, args ...any) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

func badRequestf(format string, args ...any) *problem {
	return problemf(http.StatusBadRequest, "bad_request", format, args...)
}

// Refuse answers a request with a problem whose code is the name of its status.
func Refuse(w http.ResponseWriter, status int, detail string) {
	problemf(status, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), "%s", detail).send(w)
}

// kinds are the errors of the client. The first that fits counts.
var kinds = []struct {
	err          error
	status       int
	code, advice string
}{
	{server.ErrBusy, http.StatusTooManyRequests, "too_many_requests", ""},
	{storage.ErrTemporaryFile, http.StatusInsufficientStorage, "disk_full", "; make room in the server's TMPDIR, and send the request again"},
	{redisconn.ErrLongScan, http.StatusUnprocessableEntity, "too_many_keys", "; a whole hash needs no scan, and the commands have no time limit"},
	{enqueue.ErrOptions, http.StatusBadRequest, "bad_request", ""},
	{hashes.ErrLongLine, http.StatusBadRequest, "bad_request", ""},
	{enqueue.ErrUnknown, http.StatusNotFound, "unknown_batch", ""},
	{enqueue.ErrNoRows, http.StatusConflict, "no_rows", ""},
	{enqueue.ErrUnreadable, http.StatusConflict, "unreadable", ""},
	{enqueue.ErrMismatch, http.StatusConflict, "mismatch", "; send the same body and options, or delete the batch, or name another"},
	{enqueue.ErrCancelled, http.StatusConflict, "cancelled", "; delete it to use its name again"},
	{enqueue.ErrNeedsResume, http.StatusConflict, "needs_resume", "; submit the same input again, under this batch's name"},
	{enqueue.ErrNeedsRetry, http.StatusConflict, "needs_retry", "; POST to its route /retry"},
	{enqueue.ErrIncomplete, http.StatusConflict, "incomplete", ""},
	{enqueue.ErrFull, http.StatusInsufficientStorage, "redis_full", "; delete some batches, or raise its maxmemory, and send the request again"},
	{enqueue.ErrUnavailable, http.StatusServiceUnavailable, "unavailable", ""},
	{enqueue.ErrRefused, http.StatusServiceUnavailable, "unavailable", ""},
	{context.DeadlineExceeded, http.StatusServiceUnavailable, "unavailable", "; Redis does not answer"},
	{context.Canceled, http.StatusServiceUnavailable, "unavailable", "; the server is stopping"},
}

func problemOf(err error) *problem {
	if p, is := errors.AsType[*problem](err); is {
		return p
	}
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			return problemf(kind.status, kind.code, "%v%s", err, kind.advice)
		}
	}
	return problemf(http.StatusInternalServerError, "internal", "%v", err)
}

func (p *problem) send(w http.ResponseWriter) {
	if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	server.AllowReply(w)
	// The server would first wait for the rest of a short body.
	if p.Status == http.StatusTooManyRequests || p.Status == http.StatusRequestEntityTooLarge {
		w.Header().Set("Connection", "close")
	}
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // a client that has left needs no answer
}
