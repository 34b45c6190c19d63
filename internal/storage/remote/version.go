package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
)

// A version is an open object. What its listing did not tell is pinned by the first reply.
type version struct {
	client   *Client
	location storage.Location
	listed   storage.Stamp
	request  Get
	ctx      context.Context
	stop     context.CancelFunc

	mu             sync.Mutex
	size           int64
	etag, modified string
}

var (
	errReplaced = fmt.Errorf("%w: the server no longer has the version that was listed", storage.ErrChanged)
	errAltered  = errors.New("the server sends more or fewer bytes than it has listed, " +
		"as if it compressed or decompressed the object: store that without a Content-Encoding")
)

// get returns only replies of this version.
func (v *version) get(ctx context.Context, want Range) (*Reply, error) {
	r, err := v.request(ctx, want)
	switch {
	case HasStatus(err, http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable):
		return nil, errReplaced
	case err != nil:
		return nil, err
	}
	if err = v.check(r); err == nil && r.start > want.start {
		err = errors.New("the server gave another range than was asked for")
	}
	if err != nil {
		r.body.Close()
		return nil, err
	}
	if !r.isRange && v.listed.Size >= 0 {
		r.end = v.listed.Size
	}
	if r.length < 0 && r.end >= 0 {
		r.body = &exactBody{r.body, r.end - r.start, r.isUnframed}
	}
	return r, nil
}

// check does not rely on If-Match, which not every server heeds.
func (v *version) check(r *Reply) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	// A server that changes the bytes on their way makes the ETag weak.
	isWeakened := r.etag == "W/"+v.etag
	hasSize := agree(&v.size, r.size, -1)
	switch {
	case r.isRange && r.length >= 0 && r.length != r.end-r.start:
		return errAltered
	case v.etag == "" || r.etag == "":
		if !hasSize || !agree(&v.etag, r.etag, "") || !agree(&v.modified, r.modified, "") {
			return errReplaced
		}
	case v.etag != r.etag && !isWeakened:
		return errReplaced
	case !hasSize || isWeakened && r.size < 0:
		return errAltered
	}
	return nil
}

// modifiedAt is for an object without an ETag, once it has had a reply. It is zero if the server gives no time.
func (v *version) modifiedAt() time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	modified, _ := http.ParseTime(v.modified) // an error leaves it zero
	return modified
}

// agree compares a value with the pinned one. The first value that is known gets pinned, and one that is unknown agrees with any.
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
