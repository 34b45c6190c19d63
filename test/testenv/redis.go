package testenv

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

func init() { logging.Disable() }

// A Redis is a private redis-server.
type Redis struct {
	*Process
	Addr, Port, Dir string
	Client          *redis.Client
	args            []string
	busPort         string // in a Cluster
}

// StartRedis starts a server without persistence, unless args turn it on.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	return startRedisAt(t, FreeAddr(t), nil, args)
}

func startRedisAt(t testing.TB, addr string, tune func(*redis.Options), args []string) *Redis {
	t.Helper()
	r := &Redis{Addr: addr, Dir: t.TempDir()}
	_, r.Port, _ = net.SplitHostPort(r.Addr)
	r.args = append([]string{Need(t, "redis-server"), "--bind", "127.0.0.1", "--port", r.Port, "--dir", r.Dir, "--save", ""}, args...)
	options := &redis.Options{Addr: r.Addr}
	if tune != nil {
		tune(options)
	}
	if options.TLSConfig != nil {
		r.args = append(r.args, "--port", "0", "--tls-port", r.Port)
	}
	r.Client = redis.NewClient(options)
	t.Cleanup(func() { r.Client.Close() })
	r.Restart(t)
	return r
}

// Restart starts the server again, with the same port and files.
func (r *Redis) Restart(t testing.TB) {
	t.Helper()
	r.Process = Start(t, Command(r.args[0], r.args[1:]...))
	Eventually(t, "Redis is ready", func() bool {
		if r.Ended() {
			t.Fatalf("redis-server ended:\n%s", r.Out.String())
		}
		return strings.Contains(r.Out.String(), "Ready to accept connections")
	})
}

// Info returns one field of INFO.
func (r *Redis) Info(t testing.TB, field string) string {
	t.Helper()
	_, rest, _ := strings.Cut(r.Client.Info(t.Context(), "everything").Val(), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

var scriptCalls = regexp.MustCompile(`cmdstat_eval\w*:calls=(\d+)`)

// Scripts returns how many scripts have run since the statistics were reset.
func (r *Redis) Scripts(t testing.TB) (total int) {
	t.Helper()
	for _, stat := range scriptCalls.FindAllStringSubmatch(r.Client.Info(t.Context(), "commandstats").Val(), -1) {
		total += Must(strconv.Atoi(stat[1]))
	}
	return total
}

// Calls returns how often a command has run since the statistics were reset.
func (r *Redis) Calls(t testing.TB, command string) (calls int) {
	t.Helper()
	_, _ = fmt.Sscanf(r.Info(t, "cmdstat_"+command), "calls=%d", &calls) // one that has not run is not listed
	return calls
}
