package api

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

// A body is a request's file, within the limits of size and idle time. The readers of grids read
// ahead on goroutines of their own, which must not touch the connection once the handler has returned.
type body struct {
	content io.Reader
	conn    *http.ResponseController
	idle    time.Duration
	limit   sizeLimit

	reading sync.Mutex // held during a read
	failed  *problem   // of the last read

	mu    sync.Mutex
	ended error // io.EOF, a problem, or errLeft
}

var errLeft = errors.New("the request has been answered")

// openBody reads nothing yet, so a client that waits for "100 Continue" can still be refused. The caller must call leave.
func (s *service) openBody(w http.ResponseWriter, r request, limit sizeLimit) (*body, error) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // any other type is ignored
	encoding := strings.ToLower(r.Header.Get("Content-Encoding"))
	switch {
	case strings.HasPrefix(mediaType, "multipart/"):
		return nil, problemf(http.StatusUnsupportedMediaType, "unsupported", "send the file itself as the body, not a form")
	case !slices.Contains([]string{"", "identity", "gzip", "x-gzip", "zstd"}, encoding):
		return nil, problemf(http.StatusUnsupportedMediaType, "unsupported", "the encoding %.40q is neither gzip nor zstd", encoding)
	case r.ContentLength > limit.bytes:
		return nil, limit.exceeded()
	}
	b := &body{content: http.MaxBytesReader(nil, r.Body, limit.bytes), conn: http.NewResponseController(w), idle: s.settings.UploadIdle, limit: limit}
	return b, b.conn.SetWriteDeadline(time.Time{})
}

// A sizeLimit is the most that a body may have, and why.
type sizeLimit struct {
	bytes  int64
	reason string
}

func (s *service) uploadLimit() sizeLimit {
	return sizeLimit{s.settings.MaxUploadSize, ", by the server's max-upload-size"}
}

func (l sizeLimit) exceeded() *problem {
	return problemf(http.StatusRequestEntityTooLarge, "too_large", "a body may have %s%s", report.Size(l.bytes), l.reason)
}

// smallBody is the most that a request may state and still wait for its turn. Those before a larger one are not likely to end soon.
const smallBody = 16 << 20

// await takes one of a limit for a request with a body.
func (r request) await(limit *server.Limit) error {
	if r.ContentLength > smallBody {
		return limit.Take(1)
	}
	return limit.Await(r.Context())
}

// Read counts only the time in which the client keeps it waiting, and not the time in which Redis has no room.
func (b *body) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	var deadline time.Time
	if b.idle > 0 {
		deadline = time.Now().Add(b.idle)
	}
	if err := b.begin(deadline); err != nil {
		return 0, err
	}
	n, err := b.content.Read(p)
	if err != nil {
		cause := b.explain(err, deadline)
		b.failed, _ = errors.AsType[*problem](cause)
		err = b.end(cause)
	}
	return n, err
}

func (b *body) begin(deadline time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil {
		return b.ended
	}
	return b.conn.SetReadDeadline(deadline)
}

func (b *body) explain(err error, deadline time.Time) error {
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return b.limit.exceeded()
	case errors.Is(err, os.ErrDeadlineExceeded) && (deadline.IsZero() || time.Now().Before(deadline)):
		return errLeft // leave has cut the read short, so the client was not idle
	case errors.Is(err, os.ErrDeadlineExceeded):
		return problemf(http.StatusRequestTimeout, "idle", "nothing came for %v, which is the server's upload-idle", b.idle)
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return problemf(http.StatusBadRequest, "broken_off", "the body broke off: %v", err)
}

// end returns the first reason that it was given.
func (b *body) end(reason error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended = cmp.Or(b.ended, reason)
	return b.ended
}

// leave ends any read, and refuses later ones. If the body has failed, it returns why. That comes
// before the error of whoever read it, which may only say that the request was cancelled.
func (b *body) leave() error {
	if reason := b.end(errLeft); !errors.Is(reason, io.EOF) {
		_ = b.conn.SetReadDeadline(time.Now()) // a closed connection ends the read too
	}
	// net/http cancels the request before a failed read returns, so that read may still be under way.
	b.reading.Lock()
	defer b.reading.Unlock()
	if b.failed != nil {
		return b.failed
	}
	return nil
}

// skipRest reads what a format had no use for, so that the client gets to the reply.
func (b *body) skipRest() {
	_, _ = io.Copy(io.Discard, b) // leave reports it
}
