package remote

import (
	"context"
	"io"
	"net/http"

	"github.com/snakeq/snakeq/internal/storage"
)

// A Get makes one try at a request for some bytes of one object.
type Get func(ctx context.Context, want Range) (*Reply, error)

// Open sends no request yet. Every byte of the file is of the version that was listed, or else the error is storage.ErrChanged.
func (c *Client) Open(ctx context.Context, at storage.Location, listed storage.Stamp, get Get) storage.File {
	ctx, stop := context.WithCancel(ctx)
	v := &version{client: c, location: at, listed: listed, request: get, ctx: ctx, stop: stop, size: listed.Size, etag: listed.ETag}
	if listed.Size < 0 {
		return &streamFile{version: v}
	}
	return &rangedFile{version: v}
}

// Stat finds an object's size and ETag. It asks for one byte, since a signed URL allows no HEAD,
// and only an answer shows whether a server gives ranges.
func (c *Client) Stat(ctx context.Context, at storage.Location, get Get) (storage.Entry, error) {
	var r *Reply
	err := c.Retry(ctx, at, func() (err error) {
		r, err = get(ctx, Range{0, 1})
		if HasStatus(err, http.StatusRequestedRangeNotSatisfiable) { // it is empty
			r, err = get(ctx, Whole)
		}
		return err
	})
	if err != nil {
		return storage.Entry{}, err
	}
	r.finish()
	if r.isIndex {
		return storage.Entry{}, storage.Unusable("it is a folder's web page, and a web server's folders are not listed: name each file")
	}
	stamp := storage.Stamp{Size: r.size, ETag: r.etag}
	if !r.isRange && r.size != 0 {
		stamp.Size = -1
	}
	return NewEntry(at, stamp), nil
}

// ReadAll returns the first bytes of an object, up to a limit, whichever version it has.
func (c *Client) ReadAll(ctx context.Context, at storage.Location, limit int64, get Get) (data []byte, _ error) {
	err := c.Retry(ctx, at, func() error {
		r, err := get(ctx, Whole)
		if err != nil {
			return err
		}
		defer r.body.Close()
		data, err = io.ReadAll(io.LimitReader(r.body, limit))
		return err
	})
	return data, err
}
