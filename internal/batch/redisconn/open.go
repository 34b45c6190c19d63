package redisconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
)

const reachTimeout = 2200 * time.Millisecond

// Open connects, or says within about two seconds what to do.
// A nil logger discards.
func Open(ctx context.Context, settings Redis, log *slog.Logger) (*Conn, error) {
	address, err := parseAddress(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	limited, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	newConn := func(client redis.UniversalClient, addr string) *Conn {
		c := &Conn{UniversalClient: client, Addr: addr, Log: log, Timings: TimingsOf(settings)}
		client.AddHook(hook{c})
		return c
	}

	// All nodes are asked at once, so that one that is down or frozen costs nothing.
	greetings := make(chan greeting, len(address.hosts))
	for _, host := range address.hosts {
		client, addr, err := address.newClient(host)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSettings, err)
		}
		go func() { greetings <- newConn(client, addr).greet(limited, host) }()
	}
	first, err := firstAnswer(greetings)
	switch {
	case err != nil:
		return nil, cmp.Or(ctx.Err(), err)
	case !first.isCluster && len(address.hosts) == 1:
		return first.conn, nil
	}

	first.conn.Close()
	if !first.isCluster {
		return nil, fmt.Errorf("%w: the address names several servers, but %s is no node of a Cluster", ErrSettings, first.conn.Addr)
	}
	client, err := address.newClusterClient(first.host)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	c := newConn(client, "Cluster "+first.conn.Addr)
	if err := c.joinCluster(limited, client); err != nil {
		c.Close()
		return nil, cmp.Or(ctx.Err(), c.unreachable(err))
	}
	return c, nil
}

// A greeting is what came of the first words with a server.
type greeting struct {
	conn      *Conn
	host      string
	isCluster bool
	err       error
}

func (c *Conn) greet(ctx context.Context, host string) greeting {
	pipe := c.Pipeline()
	ping, hello := pipe.Ping(ctx), redis.NewMapStringInterfaceCmd(ctx, "hello")
	_ = pipe.Process(ctx, hello) // this only queues it
	err := Within(ctx, func() error {
		_, _ = pipe.Exec(ctx) // a server without HELLO is no Cluster
		return explain(ping.Err())
	})
	if err != nil {
		return greeting{conn: c, err: c.unreachable(err)}
	}
	return greeting{conn: c, host: host, isCluster: hello.Val()["mode"] == "cluster"}
}

// firstAnswer returns the first server that answers, and closes the others.
func firstAnswer(greetings chan greeting) (greeting, error) {
	var errs []error
	for left := cap(greetings); left > 0; left-- {
		g := <-greetings
		if g.err != nil {
			g.conn.Close()
			errs = append(errs, g.err)
			continue
		}
		go func() {
			for range left - 1 {
				(<-greetings).conn.Close()
			}
		}()
		return g, nil
	}
	return greeting{}, errors.Join(errs...)
}

// Within ends with ctx. A context alone does not bound a handshake, or the search for a Sentinel's master.
func Within(ctx context.Context, ask func() error) error {
	answer := make(chan error, 1)
	go func() { answer <- ask() }()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Answers reports within about two seconds whether every master answers.
func (c *Conn) Answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	ping := func(_ int, m *master) error { return m.Ping(ctx).Err() }
	return Within(ctx, func() error { return onEach(c.masters(), ping) }) == nil
}

// unreachable says what to do about a first contact that failed.
func (c *Conn) unreachable(err error) error {
	kind := ErrUnavailable
	advice := `start one with "snakeq dev" or "docker compose up -d --scale worker=N", ` +
		`name another with --redis, or use "snakeq run", which needs none`
	var syscall *os.SyscallError
	switch {
	case errors.As(err, new(*refusal)):
		return fmt.Errorf("cannot use Redis at %s: %w", c.Addr, err)
	case mentions(err, "tls:", "x509:"):
		kind, advice = ErrRefused, "check --redis-ca, --redis-cert and --redis-key"
	case replies(err, notReadyWords...):
		advice = "it is running, but not ready yet: try again in a moment"
	case c.IsCluster():
		advice = "every master must be reachable at the address that it announces"
	case errors.Is(err, context.DeadlineExceeded):
		err = errNoAnswer
	case errors.Is(err, io.EOF) || mentions(err, "connection reset", "broken pipe"):
		// A server at its limit says so and closes, and the reset may overtake its words.
		err = errors.New("it closed the connection at once")
		advice = "if it is at its client limit, raise its maxclients; if it wants TLS, use rediss://"
	case errors.As(err, &syscall):
		err = syscall.Err
	case mentions(err, "AUTH"):
		kind, advice = ErrRefused, passwordAdvice
	}
	return fault.Advise(fault.Mark(fmt.Errorf("cannot reach Redis at %s: %w", c.Addr, err), kind), advice)
}
