package remote

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A Range is the bytes of an object from start up to end.
type Range struct{ start, end int64 }

// Whole is all of an object.
var Whole = Range{0, -1}

// Header returns the value of the header Range.
func (s Range) Header() string { return fmt.Sprintf("bytes=%d-%d", s.start, s.end-1) }

// A Reply is a server's answer with content.
type Reply struct {
	body io.ReadCloser
	// isUnframed means that only the end of the connection marks the end of the body.
	isUnframed bool
	isIndex    bool // it is the page that lists a folder
	isRange    bool

	Range                // that the body is said to hold; its end is -1 if that is not said
	length         int64 // of the body, or -1
	size           int64 // of the whole object, or -1
	etag, modified string
}

// NewReply reads the headers of a response. It closes the body after an error.
func NewReply(resp *http.Response) (*Reply, error) {
	r := &Reply{
		body: resp.Body, Range: Range{0, resp.ContentLength}, length: resp.ContentLength, size: resp.ContentLength,
		etag: resp.Header.Get("ETag"), modified: resp.Header.Get("Last-Modified"),
		isUnframed: resp.ContentLength < 0 && len(resp.TransferEncoding) == 0,
		isIndex:    strings.HasSuffix(resp.Request.URL.Path, "/") && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"),
	}
	stated := resp.Header.Get("Content-Range")
	if stated == "" {
		return r, nil
	}
	var size string
	_, err := fmt.Sscanf(stated, "bytes %d-%d/%s", &r.start, &r.end, &size)
	if err != nil || r.start < 0 || r.end < r.start {
		r.body.Close()
		return nil, fmt.Errorf("the server gave the range %.60q, which cannot be read", stated)
	}
	r.isRange, r.end = true, r.end+1
	if r.size, err = strconv.ParseInt(size, 10, 64); err != nil || r.size < 0 {
		r.size = -1
	}
	return r, nil
}

// finish ends a reply whose body is not wanted. A short one leaves its connection fit for the next.
func (r *Reply) finish() {
	if r.isRange {
		_, _ = io.CopyN(io.Discard, r.body, 2) // an error only costs the connection
	}
	r.body.Close()
}

// IsStrong reports whether an ETag may be sent in If-Match. A weak one would never match.
func IsStrong(etag string) bool { return strings.HasPrefix(etag, `"`) }

// An exactBody is one without a length, which must hold as many bytes as were listed or stated.
type exactBody struct {
	io.ReadCloser
	left       int64
	isUnframed bool
}

// Read gives the last bytes only once it has seen that nothing follows them.
func (b *exactBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	if b.left == 0 && err == nil {
		if _, err = io.ReadFull(b.ReadCloser, make([]byte, 1)); err == nil {
			err = errAltered
		}
	}
	switch isEnd := err == io.EOF; {
	case b.left == 0 && !isEnd:
		return 0, err
	case b.left > 0 && isEnd && !b.isUnframed:
		return 0, errAltered
	}
	return n, err
}
