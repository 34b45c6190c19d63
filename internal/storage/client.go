package storage

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/timing"
)

// A Client reaches S3 and the web. It is safe for concurrent use, and does nothing until it is used.
type Client struct {
	log      *slog.Logger
	timings  timing.Timings
	web      http.RoundTripper
	s3       s3Clients
	warnings sync.Map // when each was last given, by its text
}

// NewClient returns a client with the timings of ctx. With instanceRole, it may ask the cloud's
// metadata service for S3 keys. A nil logger discards.
func NewClient(ctx context.Context, log *slog.Logger, instanceRole bool) *Client {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Client{log: log, timings: timing.From(ctx)}
	c.web = c.newTransport(nil)
	c.s3.settings = sync.OnceValues(func() (*s3Settings, error) {
		settings, err := c.readS3Settings(instanceRole)
		if err != nil {
			return nil, unusableError{err}
		}
		return settings, nil
	})
	return c
}

func (c *Client) newTransport(security *tls.Config) http.RoundTripper {
	// This stays with HTTP/1.1. A connection for each range gives a slow link more in
	// flight, and what has been read ahead waits in the system's buffers, not in ours.
	return watchingTransport{silence: c.timings.Silence, next: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     security,
		DisableCompression:  true, // ranges count stored bytes
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     time.Minute,
	}}
}

// warn gives the same warning at most once a minute.
func (c *Client) warn(message string, attrs ...any) {
	last, given := c.warnings.LoadOrStore(message, time.Now())
	if given && time.Since(last.(time.Time)) < time.Minute {
		return
	}
	c.warnings.Store(message, time.Now())
	c.log.Warn(message, attrs...)
}

// An Object is a file in S3 or on the web, as it was listed.
type Object struct {
	// Size is -1 if its server gives no ranges or no length. It is then read from its start.
	Size int64
	ETag string // as in a header; it may be empty

	client   *Client
	location location
	trusted  location // what may be sent the location's credentials
}

// Name returns the object's URL, without credentials or a query.
func (o *Object) Name() string { return o.location.String() }

// Open sends no request yet. Every byte of the file is of the version that was listed, or else the error is ErrChanged.
func (o *Object) Open(ctx context.Context) File {
	ctx, stop := context.WithCancel(ctx)
	v := &version{Object: o, ctx: ctx, stop: stop, size: o.Size, etag: o.ETag}
	if o.Size < 0 {
		return &streamFile{version: v}
	}
	return &rangedFile{version: v}
}

// get sends one request. A stretch that ends below 0 is the whole object.
func (o *Object) get(ctx context.Context, want stretch) (*reply, error) {
	header := http.Header{}
	if want.end >= 0 {
		header.Set("Range", want.header())
	}
	if isStrong(o.ETag) {
		header.Set("If-Match", o.ETag)
	}
	var r *reply
	var err error
	if o.location.isS3() {
		r, err = o.getFromS3(ctx, header)
	} else {
		r, err = o.getFromWeb(ctx, header)
	}
	if err != nil {
		return nil, err
	}
	if err := r.readHeader(); err != nil {
		return nil, cmp.Or(err, r.body.Close())
	}
	return r, nil
}
