package redisconn_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/test/testenv"
)

// scripted returns a server that lets answer reply to a command first.
func scripted(t *testing.T, answer func(peer *server.Peer, command string) bool) testenv.Store {
	m := miniredis.RunT(t)
	m.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool { return answer(peer, command) })
	return testenv.Connect(t, redisconn.Redis{URL: "redis://" + m.Addr() + "?max_retries=-1"})
}

func TestNobodyIsToldToStartARedisThatIsLoading(t *testing.T) {
	m := miniredis.RunT(t)
	m.SetError("LOADING Redis is loading the dataset in memory")
	_, err := redisconn.Open(t.Context(), redisconn.Redis{URL: m.Addr()}, nil)
	if text := fault.Explain(err); strings.Contains(text, "compose") || !strings.Contains(text, "try again in a moment") {
		t.Errorf("the error is %s", text)
	}
}

func TestWhichErrorsAreTransientAndWhatTheyMean(t *testing.T) {
	for _, c := range []struct {
		reply, advice string
		isTransient   bool
	}{
		{"LOADING Redis is loading the dataset in memory", "", true},
		{"BUSY Redis is busy running a script", "", true},
		{"ERR max number of clients reached", "maxclients", true},
		{"MISCONF Errors writing to the AOF file: No space left on device", "free space", true},
		{"READONLY You can't write against a read only replica.", "name its master", true},
		// This is how Redis 6.2 words a script's error.
		{"ERR Error running script (call to f_1): @user_script:2: -NOREPLICAS Not enough good replicas to write.", "min-replicas-to-write", true},
		{"OOM command not allowed when used memory > 'maxmemory'.", "snakeq cache clear", false},
		{"WRONGTYPE Operation against a key holding the wrong kind of value", "damaged", false},
		{"MOVED 3999 127.0.0.1:1", "", true},
		{"CLUSTERDOWN The cluster is down", "--cluster check", true},
		{"TRYAGAIN Multiple keys request during rehashing of slot", "--cluster fix", true},
		{"SURPRISE nobody has heard of this", "", false},
	} {
		s := scripted(t, func(peer *server.Peer, command string) bool {
			if command == "SET" {
				peer.WriteError(c.reply)
			}
			return command == "SET"
		})
		err := s.Conn.ProbeWrite(s.Ctx)
		flattened := redisconn.Retype(fmt.Errorf("UNKNOWN: redis eval error: %s", err.Error())) // as asynq passes it on
		isTold := redisconn.IsTransient(err) == c.isTransient && redisconn.IsTransient(flattened) == c.isTransient
		if !isTold || !strings.Contains(fault.Explain(err), c.advice) {
			t.Errorf("%q became %q, which passes: %v", c.reply, err, redisconn.IsTransient(err))
		}
	}
	fromAsynq := redisconn.Retype(errors.New("redis eval error: dial tcp: lookup x"))
	for err, away := range map[error]bool{io.EOF: true, fromAsynq: true, errors.New("it is damaged"): false} {
		if redisconn.IsAway(err) != away {
			t.Errorf("IsAway(%q) is not %v", err, away)
		}
	}
}

func TestTheNameOfAFileIsNoErrorOfRedis(t *testing.T) {
	for _, folder := range []string{"MOVED 2026", "LOADING dock", "connection refused", "OOM command not allowed", "READONLY "} {
		_, err := os.Open(filepath.Join(t.TempDir(), folder, "g.jsonl"))
		if redisconn.IsTransient(err) || redisconn.IsAway(err) {
			t.Errorf("%q is taken for an outage", err)
		}
	}
}

func TestRetryWaitsOnlyForTransientErrors(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		start, final := time.Now(), errors.New("no")
		err := s.Conn.Retry(s.Ctx, func() error {
			if time.Since(start) < 4*testenv.Quick.Beat {
				return io.EOF
			}
			return final
		})
		log := s.Log.String()
		if !errors.Is(err, final) || strings.Count(log, "unreachable") > 1 || strings.Count(log, "unreachable") != strings.Count(log, "is back") {
			t.Errorf("it ended with %v, and logged:\n%s", err, log)
		}
		s.Conn.Timings.Patience = 0
		if err := s.Conn.Retry(s.Ctx, func() error { return io.EOF }); !errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "gave up") {
			t.Errorf("it ended with %v", err)
		}
	})
}

func TestInfoWithoutALimitIsNotNoLimit(t *testing.T) {
	for _, config := range []bool{true, false} {
		s := scripted(t, func(peer *server.Peer, command string) bool {
			switch {
			case command == "INFO":
				peer.WriteBulk("# Memory\r\nused_memory:1000\r\n")
			case command == "CONFIG" && config:
				peer.WriteStrings([]string{"maxmemory", "5000", "maxmemory-policy", "allkeys-lru"})
			default:
				return false
			}
			return true
		})
		want := redisconn.Memory{Used: 1000, Hidden: true}
		if config {
			want = redisconn.Memory{Used: 1000, Limit: 5000, Policy: "allkeys-lru"}
		}
		if got, err := s.Conn.Memory(s.Ctx); err != nil || got != want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
}

func TestALinkIsJudgedAgain(t *testing.T) {
	m := miniredis.RunT(t)
	proxy := testenv.StartProxy(t, m.Addr(), testenv.Faults{Delay: 20 * time.Millisecond})
	s := testenv.Connect(t, redisconn.Redis{URL: proxy.Addr})
	if !s.Conn.IsFar(s.Ctx) {
		t.Error("20 ms count as near")
	}
	proxy.Set(testenv.Faults{})
	testenv.Eventually(t, "the link counts as near", func() bool { return s.Conn.Ping(s.Ctx).Err() == nil && !s.Conn.IsFar(s.Ctx) })
}

// Redis 7.2.0 to 7.2.4 write a large number in exponent form, so no script may hand one to Redis.
func TestScriptsPassOnlyStringsToRedis(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		got, err := redisconn.NewScript(fstest.MapFS{"lua/echo.lua": {Data: []byte(`return call('ECHO', 125 * 86400000 * 100000)`)}}, "echo")().Run(s.Ctx, s.Conn, nil).Text()
		if err != nil || got != "1080000000000000" {
			t.Errorf("got %q, %v", got, err)
		}
	})
	testenv.Check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".lua" && filepath.Base(path) != "prelude.lua" && strings.Contains(string(testenv.Must(os.ReadFile(path))), "redis.") {
			t.Errorf("%s goes around the prelude's call", path)
		}
		return err
	}))
}

func TestAResetAtFirstContactNamesItsLikelyCauses(t *testing.T) {
	listener := testenv.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer listener.Close()
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			_, _ = conn.Read(make([]byte, 1)) // the rest stays unread, so closing resets
			_ = conn.SetLinger(0)
			conn.Close()
		}
	}()
	_, err := redisconn.Open(t.Context(), redisconn.Redis{URL: listener.Addr().String()}, nil)
	if err == nil || !strings.Contains(fault.Explain(err), "maxclients") {
		t.Errorf("the error is %v", err)
	}
}

func TestALongScanTellsItsProgressAndIsNoOutage(t *testing.T) {
	s := scripted(t, func(peer *server.Peer, command string) bool {
		if command == "SCAN" {
			time.Sleep(time.Millisecond)
			peer.WriteLen(2)
			peer.WriteBulk("1") // half of the keys have been seen, for ever
			peer.WriteLen(0)
		}
		return command == "SCAN"
	})
	s.Conn.Timings.Grace = time.Minute
	ctx, cancel := context.WithTimeout(s.Ctx, 10*s.Conn.Timings.Beat)
	defer cancel()
	err := s.Conn.ScanPrefix(ctx, "", nil)
	if !errors.Is(err, redisconn.ErrLongScan) || redisconn.IsAway(err) || !strings.Contains(s.Log.String(), "keys: 50% done") {
		t.Errorf("got %v, and the log\n%s", err, s.Log)
	}
}
