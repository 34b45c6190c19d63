package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// A stretch is the bytes from start up to end.
type stretch struct{ start, end int64 }

var whole = stretch{0, -1}

func (s stretch) header() string { return fmt.Sprintf("bytes=%d-%d", s.start, s.end-1) }

// A reply is a server's answer with content.
type reply struct {
	body   io.ReadCloser
	header http.Header
	// isUnframed means that only the end of the connection marks the end of the body.
	isUnframed bool
	isIndex    bool // it is the page that lists a folder

	// readHeader sets these.
	isRange        bool
	start          int64 // of the body
	size           int64 // of the whole object, or -1
	etag, modified string
}

func (r *reply) readHeader() error {
	r.etag, r.modified = r.header.Get("ETag"), r.header.Get("Last-Modified")
	size, stated := r.header.Get("Content-Length"), r.header.Get("Content-Range")
	if stated != "" {
		var last int64
		if _, err := fmt.Sscanf(stated, "bytes %d-%d/%s", &r.start, &last, &size); err != nil || r.start < 0 {
			return fmt.Errorf("the server gave the range %.60q, which cannot be read", stated)
		}
		r.isRange = true
	}
	var err error
	if r.size, err = strconv.ParseInt(size, 10, 64); err != nil || r.size < 0 {
		r.size = -1
	}
	return nil
}

// finish ends a reply whose body is not wanted. A short one leaves its connection fit for the next.
func (r *reply) finish() {
	if r.isRange {
		_, _ = io.CopyN(io.Discard, r.body, 2) // an error only costs the connection
	}
	r.body.Close()
}

// isStrong reports whether an ETag may be sent in If-Match. A weak one would never match.
func isStrong(etag string) bool { return strings.HasPrefix(etag, `"`) }

// A version is an open object. What its listing did not tell is pinned by the first reply.
type version struct {
	*Object
	ctx  context.Context
	stop context.CancelFunc

	mu             sync.Mutex
	size           int64
	etag, modified string
}

var errReplaced = fmt.Errorf("%w: the server no longer has the version that was listed", ErrChanged)

// get returns only replies of this version.
func (v *version) get(ctx context.Context, want stretch) (*reply, error) {
	r, err := v.Object.get(ctx, want)
	switch {
	case hasStatus(err, http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable):
		return nil, errReplaced
	case err != nil:
		return nil, err
	case !v.agrees(r): // not every server heeds If-Match
		err = errReplaced
	case r.start > want.start:
		err = errors.New("the server gave another range than was asked for")
	default:
		return r, nil
	}
	r.body.Close()
	return nil, err
}

func (v *version) agrees(r *reply) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.etag != "" && r.etag != "" {
		return v.etag == r.etag && agree(&v.size, r.size, -1)
	}
	return agree(&v.size, r.size, -1) && agree(&v.etag, r.etag, "") && agree(&v.modified, r.modified, "")
}

// agree reports whether a value is the pinned one, which it becomes if that is unknown.
func agree[T comparable](pinned *T, value, unknown T) bool {
	if *pinned == unknown {
		*pinned = value
	}
	return *pinned == value || value == unknown
}

// CheckUnchanged has nothing to do, since each reply has been checked.
func (*version) CheckUnchanged() error { return nil }

// Close ends every request.
func (v *version) Close() error {
	v.stop()
	return nil
}
