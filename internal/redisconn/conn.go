// Package redisconn connects to Redis, and knows how servers differ: which errors
// pass by themselves, what the others mean, and how much memory there is.
//
// go-redis sends a command again when its reply is lost, so every write that goes
// through a Conn must be idempotent.
package redisconn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/timing"
)

// A Conn is a pool of connections to one Redis. It is safe for concurrent use.
type Conn struct {
	redis.UniversalClient
	// Addr is the server's address, without credentials.
	Addr    string
	Log     *slog.Logger
	Timings timing.Timings

	sockets  sockets
	link     link
	outage   outage
	limited  atomic.Bool // Redis had a memory limit when last asked
	noInfo   atomic.Bool // it refuses INFO
	noConfig atomic.Bool // it refuses CONFIG

	askedMode, sentinel atomic.Bool
}

// New prepares a pool without connecting. A nil logger discards.
func New(settings Redis, log *slog.Logger, timings timing.Timings) (*Conn, error) {
	client, addr, err := newClient(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Conn{UniversalClient: client, Addr: addr, Log: log, Timings: timings}
	client.AddHook(hook{c})
	return c, nil
}

// Open is New, with the timings of ctx, and Reach.
func Open(ctx context.Context, settings Redis, log *slog.Logger) (*Conn, error) {
	c, err := New(settings, log, timing.From(ctx))
	if err != nil {
		return nil, err
	}
	if err := c.Reach(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

const reachTimeout = 2200 * time.Millisecond

// Reach says within about two seconds whether Redis answers, and if not, what to do.
func (c *Conn) Reach(ctx context.Context) error {
	// A context alone does not bound a handshake, or the search for a Sentinel's master.
	limited, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	answer := make(chan error, 1)
	go func() { answer <- c.Ping(limited).Err() }()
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
	case errors.As(err, new(*refusal)):
		return fmt.Errorf("cannot use Redis at %s: %w", c.Addr, err)
	case errors.Is(err, context.DeadlineExceeded):
		err = errNoAnswer
	case errors.As(err, &syscall):
		err = syscall.Err
	case mentions(err, "AUTH"):
		advice = passwordAdvice
	case mentions(err, "tls:", "x509:"):
		advice = "check --redis-ca, --redis-cert and --redis-key"
	}
	return fmt.Errorf("cannot reach Redis at %s: %w\n%s", c.Addr, err, advice)
}

// Number reads a field of Redis's that is absent when it is zero.
func Number(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

// ScanPrefix visits the keys that begin with prefix, some at a time. The prefix must
// not hold the characters of a pattern.
func (c *Conn) ScanPrefix(ctx context.Context, prefix string, visit func(keys []string) error) error {
	var cursor uint64
	for {
		keys, next, err := c.Scan(ctx, cursor, prefix+"*", 5000).Result()
		if err == nil && len(keys) > 0 {
			err = visit(keys)
		}
		if err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}
