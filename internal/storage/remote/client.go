// Package remote has what the stores that use HTTP share: requests that are tried
// again, reading an object by ranges, and names that are URLs.
package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
)

// A Client sends the requests of such stores. It is safe for concurrent use.
type Client struct {
	Log     *slog.Logger
	Timings timing.Timings

	transport http.RoundTripper
	throttles sync.Map // of each warning, by its text
	reached   sync.Map // the servers that have answered
}

// NewClient returns a client. A nil logger discards.
func NewClient(log *slog.Logger, timings timing.Timings) *Client {
	c := &Client{Log: cmp.Or(log, slog.New(slog.DiscardHandler)), Timings: timings}
	c.transport = c.NewTransport(nil)
	return c
}

// NewTransport returns one that breaks off a silent request, and marks the transient failures.
// It trusts the system's authorities if it is given none.
func (c *Client) NewTransport(authorities *x509.CertPool) http.RoundTripper {
	// This stays with HTTP/1.1. A connection for each range gives a slow link more in
	// flight, and what has been read ahead waits in the system's buffers, not in ours.
	return watchingTransport{silence: c.Timings.Silence, next: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: authorities},
		DisableCompression:  true, // ranges count stored bytes
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     time.Minute,
	}}
}

// Warn gives the same warning at most once a minute.
func (c *Client) Warn(message string, attrs ...any) {
	throttle, _ := c.throttles.LoadOrStore(message, &rate.Sometimes{Interval: time.Minute})
	throttle.(*rate.Sometimes).Do(func() { c.Log.Warn(message, attrs...) })
}

// ReadOnce returns a function that reads a store's settings when they are first needed. Their error is storage.ErrUnusable.
func ReadOnce[Settings any](read func() (*Settings, error)) func() (*Settings, error) {
	return sync.OnceValues(func() (*Settings, error) {
		settings, err := read()
		if err != nil {
			return nil, fault.Mark(err, storage.ErrUnusable)
		}
		return settings, nil
	})
}

// ParseEndpoint takes no password or query, which would reach messages.
func ParseEndpoint(text string) (_ *url.URL, isValid bool) {
	u, err := url.Parse(text)
	if err != nil || strings.ContainsAny(text, "@?#") {
		return nil, false
	}
	return u, (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
