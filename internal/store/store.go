// Package store is all of snakeq's access to Redis: the ledger of each batch, the
// cache, the list of workers, and the chunks' asynq tasks.
//
// go-redis sends a command again when its reply is lost, so every write here is idempotent.
package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/snakeq/snakeq/config"
)

const prefix = "snakeq:v1:"

// ErrSettings is for a Redis address or certificate that cannot be used.
var ErrSettings = errors.New("bad Redis settings")

// A Store is a pool of connections to one Redis. It is safe for concurrent use.
type Store struct {
	rdb       *redis.Client
	addr      string // without credentials
	log       *slog.Logger
	inspector *asynq.Inspector
	sender    atomic.Pointer[asynq.Client]
	outage    outage
	limited   atomic.Bool // Redis had a memory limit when last asked
	noInfo    atomic.Bool // it refuses INFO
	noConfig  atomic.Bool // it refuses CONFIG
}

// New prepares a store without connecting. A nil logger discards.
func New(settings config.Redis, log *slog.Logger) (*Store, error) {
	rdb, addr, err := newClient(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	s := &Store{rdb: rdb, addr: addr, log: log, inspector: asynq.NewInspectorFromRedisClient(rdb)}
	s.sender.Store(asynq.NewClientFromRedisClient(rdb))
	return s, nil
}

// Open is New and Ping.
func Open(ctx context.Context, settings config.Redis, log *slog.Logger) (*Store, error) {
	s, err := New(settings, log)
	if err != nil {
		return nil, err
	}
	if err := s.Ping(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Ping says within about two seconds whether Redis answers, and if not, what to do.
func (s *Store) Ping(ctx context.Context) error {
	// A context alone does not bound a handshake, or the search for a Sentinel's master.
	limited, cancel := context.WithTimeout(ctx, 2200*time.Millisecond)
	defer cancel()
	answer := make(chan error, 1)
	go func() { answer <- s.rdb.Ping(limited).Err() }()
	var err error
	select {
	case err = <-answer:
	case <-limited.Done():
		err = limited.Err()
	}
	advice := `start one with "docker compose up -d", name another with --redis, or use "snakeq run", which needs none`
	var syscall *os.SyscallError
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time")
	case errors.As(err, &syscall):
		err = syscall.Err
	case mentions(err, "NOAUTH", "WRONGPASS", "AUTH", "NOPERM"):
		advice = "check the user and password in the URL, or in SNAKEQ_REDIS_PASSWORD"
	case mentions(err, "tls:", "x509:"):
		advice = "check --redis-ca, --redis-cert and --redis-key"
	}
	return fmt.Errorf("cannot reach Redis at %s: %w\n%s", s.addr, err, advice)
}

// Close closes the connections.
func (s *Store) Close() error { return s.rdb.Close() }

// Addr returns the server's address, fit for a log.
func (s *Store) Addr() string { return s.addr }

// Client returns the connection pool, for asynq and asynqmon to share.
func (s *Store) Client() *redis.Client { return s.rdb }

// Log returns the store's logger.
func (s *Store) Log() *slog.Logger { return s.log }

// Near is the longest round trip that needs no allowance.
const Near = time.Millisecond

// RoundTrip measures the delay to Redis. It tries again if that is long, since a busy machine can make it seem so.
func (s *Store) RoundTrip(ctx context.Context) time.Duration {
	best := time.Second
	for i := 0; i < 5 && best > Near; i++ {
		if start := time.Now(); s.rdb.Ping(ctx).Err() == nil {
			best = min(best, time.Since(start))
		}
	}
	return best
}

const (
	// ioTimeout lets the largest chunk, 32 MB, cross a link of about 2 MB/s.
	// The URL options read_timeout and write_timeout replace it.
	ioTimeout   = 20 * time.Second
	dialTimeout = 2 * time.Second
	poolSize    = 128
)

// The parsers' own errors quote the URL, password and all.
var errURL = errors.New("the address is not host:port or redis[s]://[user:password@]host[:port][/db][?options]; " +
	"percent-encode special characters in a password, or give it in SNAKEQ_REDIS_PASSWORD")

func newClient(settings config.Redis) (*redis.Client, string, error) {
	address := cmp.Or(settings.URL, "localhost:6379")
	if !strings.Contains(address, "://") {
		address = "redis://" + address
	}
	u, err := url.Parse(address)
	// An unescaped / ? or # in a password would make part of it the host, which gets printed.
	if err != nil || u.Fragment != "" || strings.Contains(address, "@") && u.User == nil && !u.Query().Has("password") {
		return nil, "", errURL
	}
	if u.Query().Has("master_name") {
		o, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, "", errURL
		}
		o.Password = cmp.Or(settings.Password, o.Password)
		o.ReadTimeout, o.DialTimeout = cmp.Or(o.ReadTimeout, ioTimeout), cmp.Or(o.DialTimeout, dialTimeout)
		o.PoolSize, o.DialerRetries, o.ContextTimeoutEnabled = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialerRetries, 1), true
		o.DisableIdentity = true
		if o.TLSConfig != nil {
			o.TLSConfig.ServerName = "" // the master is another host than the Sentinel
		}
		if err := addCertificates(o.TLSConfig, settings); err != nil {
			return nil, "", err
		}
		return redis.NewFailoverClient(o), "Sentinel " + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379")), nil
	}
	o, err := redis.ParseURL(address)
	if err != nil {
		return nil, "", errURL
	}
	o.Password = cmp.Or(settings.Password, o.Password)
	o.ReadTimeout, o.DialTimeout = cmp.Or(o.ReadTimeout, ioTimeout), cmp.Or(o.DialTimeout, dialTimeout)
	o.PoolSize, o.DialerRetries, o.ContextTimeoutEnabled = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialerRetries, 1), true
	// Each of these would cost every new connection a round trip.
	o.DisableIdentity, o.MaintNotificationsConfig = true, &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if err := addCertificates(o.TLSConfig, settings); err != nil {
		return nil, "", err
	}
	return redis.NewClient(o), o.Addr, nil
}

func addCertificates(c *tls.Config, settings config.Redis) error {
	if c == nil && settings.CA+settings.Cert+settings.Key != "" {
		return errors.New("certificates are given, but the address does not begin with rediss://")
	}
	if settings.CA != "" {
		pem, err := os.ReadFile(settings.CA)
		if err != nil {
			return err
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", settings.CA)
		}
	}
	if settings.Cert+settings.Key != "" {
		pair, err := tls.LoadX509KeyPair(settings.Cert, settings.Key)
		if err != nil {
			return fmt.Errorf("client certificate: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return nil
}
