package testenv

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A dump is the commands that make a server's keys again, one to a line, with each word quoted as in Go.
// Unlike a snapshot, it can be read, and it loads into any version of Redis, a Cluster and the embedded store.

// Dump returns what the server holds some time after its clients have gone: a key that expires within ten minutes is left out.
func (r *Redis) Dump(t testing.TB) string {
	t.Helper()
	ctx, c := t.Context(), r.Client
	var dump strings.Builder
	for _, key := range slices.Sorted(slices.Values(Must(c.Keys(ctx, "*").Result()))) {
		const never = -1
		ttl := Must(c.TTL(ctx, key).Result())
		if ttl != never && ttl < 10*time.Minute {
			continue
		}
		write := func(command string, args ...string) {
			fmt.Fprintf(&dump, "%q %q", command, key)
			for _, arg := range args {
				fmt.Fprintf(&dump, " %+q", arg)
			}
			dump.WriteByte('\n')
		}
		switch kind := Must(c.Type(ctx, key).Result()); kind {
		case "string":
			write("SET", Must(c.Get(ctx, key).Result()))
		case "list":
			write("RPUSH", Must(c.LRange(ctx, key, 0, -1).Result())...)
		case "set":
			write("SADD", Must(c.SMembers(ctx, key).Result())...)
		case "hash":
			fields := Must(c.HGetAll(ctx, key).Result())
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				write("HSET", name, fields[name])
			}
		case "zset":
			for _, z := range Must(c.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				write("ZADD", strconv.FormatFloat(z.Score, 'f', -1, 64), fmt.Sprint(z.Member))
			}
		default:
			t.Fatalf("%s is a %s, which cannot be dumped", key, kind)
		}
		if ttl != never {
			write("EXPIRE", fmt.Sprint(int(ttl.Seconds())))
		}
	}
	return dump.String()
}

// Restore adds a dump to the store.
func (s Store) Restore(t testing.TB, dump string) {
	t.Helper()
	pipe := s.Conn.Pipeline()
	for line := range strings.Lines(dump) {
		var words []any
		for rest := line; rest != ""; {
			word := Must(strconv.QuotedPrefix(rest))
			words = append(words, Must(strconv.Unquote(word)))
			rest = strings.TrimSpace(rest[len(word):])
		}
		pipe.Do(s.Ctx, words...)
	}
	_, err := pipe.Exec(s.Ctx)
	Check(t, err)
}
