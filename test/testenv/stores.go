package testenv

import (
	"context"
	"log/slog"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// Quick are timings that a test can wait through.
var Quick = timing.Every(50 * time.Millisecond)

// A Store is an empty Redis or Cluster, or the embedded stand-in for one.
type Store struct {
	// Redis gives a client or a worker the Quick timings.
	Redis redisconn.Redis
	Conn  *redisconn.Conn
	Ctx   context.Context
	// Logger writes to Log.
	Logger *slog.Logger
	Log    *Buffer
}

// stores start each kind of store. The build tag full adds a Cluster.
var stores = map[string]func(t *testing.T) redisconn.Redis{
	"embedded": func(t *testing.T) redisconn.Redis {
		settings, stop, err := embedded.Start()
		Check(t, err)
		t.Cleanup(stop)
		return settings
	},
	"redis": func(t *testing.T) redisconn.Redis { return redisconn.Redis{URL: StartRedis(t).Addr} },
}

// OnEachStore runs a test on the embedded store and on redis-server. With the build tag full, it also runs it on a Cluster.
func OnEachStore(t *testing.T, test func(t *testing.T, s Store)) {
	t.Parallel()
	for name, start := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Connect(t, start(t)))
		})
	}
}

// WithBeat returns settings whose users have other timings.
func WithBeat(settings redisconn.Redis, beat time.Duration) redisconn.Redis {
	address, query, _ := strings.Cut(settings.URL, "?")
	options := Must(url.ParseQuery(query))
	options.Set("snakeq_beat", beat.String())
	settings.URL = address + "?" + options.Encode()
	return settings
}

// Connect connects to a store that the test has started.
func Connect(t *testing.T, settings redisconn.Redis) Store {
	t.Helper()
	s := Store{Redis: WithBeat(settings, Quick.Beat), Ctx: t.Context(), Log: new(Buffer)}
	s.Logger = slog.New(slog.NewTextHandler(s.Log, nil))
	var err error
	s.Conn, err = redisconn.Open(s.Ctx, s.Redis, s.Logger)
	Check(t, err)
	t.Cleanup(func() { s.Conn.Close() })
	return s
}

// Keys returns the keys that match a pattern, on every master.
func (s Store) Keys(pattern string) (keys []string) {
	err := s.Conn.ScanPrefix(s.Ctx, "", func(some []string) error {
		keys = append(keys, some...)
		return nil
	})
	return slices.DeleteFunc(Must(keys, err), func(key string) bool { return !Must(path.Match(pattern, key)) })
}

// Must returns a result, and panics on an error.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
