package storage

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A transientError is a failure that another try may not meet. No other is tried again.
type transientError struct {
	cause      error
	retryAfter time.Duration
}

func (e *transientError) Error() string { return e.cause.Error() }
func (e *transientError) Unwrap() error { return e.cause }

var errCutShort = &transientError{cause: errors.New("the server's reply was cut short")}

// A statusError is a server's refusal. It quotes no text of the server's, which could repeat a secret.
type statusError struct {
	status int
	detail string
}

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))) + e.detail
}

func (e statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.status == http.StatusNotFound || e.status == http.StatusGone)
}

func hasStatus(err error, statuses ...int) bool {
	var refusal statusError
	return errors.As(err, &refusal) && slices.Contains(statuses, refusal.status)
}

func isBusy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// retryAfter reads seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// A watchingTransport breaks off a request whose server falls silent, and marks the transient failures.
type watchingTransport struct {
	next    http.RoundTripper
	silence time.Duration
}

func (t watchingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	w := &watchedBody{silence: t.silence}
	w.ctx, w.cancel = context.WithCancelCause(req.Context())
	w.alarm = time.AfterFunc(t.silence, func() { w.cancel(fmt.Errorf("the server sent nothing for %v", t.silence)) })
	resp, err := t.next.RoundTrip(req.WithContext(w.ctx))
	w.alarm.Stop()
	if err != nil {
		defer w.cancel(nil)
		return nil, w.mark(err)
	}
	w.body, resp.Body = resp.Body, w
	if isBusy(resp.StatusCode) {
		w.Close()
		return nil, &transientError{statusError{status: resp.StatusCode}, retryAfter(resp.Header)}
	}
	return resp, nil
}

// A watchedBody times only its reads, so its reader may pause for as long as it likes.
type watchedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	alarm   *time.Timer
	silence time.Duration
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.alarm.Reset(w.silence)
	n, err := w.body.Read(p)
	w.alarm.Stop()
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = w.mark(err)
	}
	return n, err
}

func (w *watchedBody) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

func (w *watchedBody) mark(err error) error {
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)):
		return err
	case strings.Contains(err.Error(), "EOF"): // minio-go would replace any error with that word
		return errCutShort
	}
	return &transientError{cause: cmp.Or(context.Cause(w.ctx), err)}
}
