package storage

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
)

// A Client reaches S3, the web and the Hugging Face Hub. It is safe for concurrent use, and does nothing until it is used.
type Client struct {
	log      *slog.Logger
	timings  timing.Timings
	web      http.RoundTripper
	s3       s3Clients
	hub      hubClient
	warnings sync.Map // when each was last given, by its text
	reached  sync.Map // the servers that have answered

	partsInFlight *semaphore.Weighted // of all its uploads
}

// NewClient returns a client with the timings of ctx. With instanceRole, it may ask the cloud's
// metadata service for S3 keys. A nil logger discards.
func NewClient(ctx context.Context, log *slog.Logger, instanceRole bool) *Client {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Client{log: log, timings: timing.From(ctx), partsInFlight: semaphore.NewWeighted(int64(max(4, runtime.GOMAXPROCS(0))))}
	c.web = c.newTransport(nil)
	c.s3 = s3Clients{buckets: map[string]*s3.Client{}, settings: readOnce(func() (*s3Settings, error) { return c.readS3Settings(instanceRole) })}
	c.hub.settings = readOnce(readHubSettings)
	return c
}

func readOnce[Settings any](read func() (*Settings, error)) func() (*Settings, error) {
	return sync.OnceValues(func() (*Settings, error) {
		settings, err := read()
		if err != nil {
			return nil, fault.Mark(err, ErrUnusable)
		}
		return settings, nil
	})
}

type clientKey struct{}

// WithClient returns a context whose listings use a client. A job then gets its keys once, and sees one commit of a dataset on the Hub.
func WithClient(ctx context.Context, c *Client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

// ClientFor returns the client that ctx was given, or else a new one.
func ClientFor(ctx context.Context, log *slog.Logger, instanceRole bool) *Client {
	if c, isGiven := ctx.Value(clientKey{}).(*Client); isGiven {
		return c
	}
	return NewClient(ctx, log, instanceRole)
}

// PrepareRoot returns what is wrong with the variables and files that a worker's root needs. From then on, its
// server is waited for even before it has answered, since a task comes only from one who has reached it.
func (c *Client) PrepareRoot(root string) (err error) {
	p, _ := parseLocation(root) // a folder needs nothing
	c.reached.Store(p.origin(), true)
	switch {
	case p.isS3():
		_, err = c.s3.settings()
	case p.isHub():
		_, err = c.hub.settings()
	}
	return err
}

// newTransport trusts the system's authorities if it is given none.
func (c *Client) newTransport(authorities *x509.CertPool) http.RoundTripper {
	// This stays with HTTP/1.1. A connection for each range gives a slow link more in
	// flight, and what has been read ahead waits in the system's buffers, not in ours.
	return watchingTransport{silence: c.timings.Silence, next: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: authorities},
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
