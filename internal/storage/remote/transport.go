package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func isBusy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// spentQuota finds one in a RateLimit header, such as "api";r=0;t=55, and the seconds until it is renewed.
var spentQuota = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d{1,5})\b`)

func busyError(resp *http.Response) *TransientError {
	e := &TransientError{Cause: Refusal{Status: resp.StatusCode}, retryAfter: retryAfter(resp.Header)}
	for _, quota := range spentQuota.FindAllStringSubmatch(strings.Join(resp.Header.Values("RateLimit"), ","), -1) {
		if seconds, _ := strconv.Atoi(quota[1]); seconds > 0 {
			e.retryAfter, e.isQuota = max(e.retryAfter, time.Duration(seconds)*time.Second), true
		}
	}
	return e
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
	req = req.WithContext(w.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = sentBody{req.Body, func() { w.alarm.Reset(t.silence) }}
	}
	resp, err := t.next.RoundTrip(req)
	w.alarm.Stop()
	if err != nil {
		defer w.cancel(nil)
		return nil, w.mark(err)
	}
	w.body, resp.Body = resp.Body, w
	if isBusy(resp.StatusCode) {
		w.Close()
		return nil, busyError(resp)
	}
	return resp, nil
}

// A sentBody tells that its server is taking it, so that an upload on a slow link is no silence.
type sentBody struct {
	io.ReadCloser
	onRead func()
}

func (b sentBody) Read(p []byte) (int, error) {
	b.onRead()
	return b.ReadCloser.Read(p)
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
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // a reader would take these for the end of its file
		return ErrCutShort
	}
	return &TransientError{Cause: cmp.Or(context.Cause(w.ctx), err)}
}
