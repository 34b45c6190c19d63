package migrate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a Redis for the batches in the samples that the releases have left.
type fixture struct {
	testenv.Store
	t     *testing.T
	redis *testenv.Redis
	dumps map[string]string // by the batch's name
}

var cacheEntry = regexp.MustCompile(`(?m)^.*"snakeq:v1:grid:.*\n`)

func forEachRelease(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Parallel()
	samples := testenv.Must(filepath.Glob("../../../test/e2e/testdata/released/*.tar.zst"))
	if len(samples) < 3 {
		t.Fatalf("there are only the samples %v", samples)
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			t.Parallel()
			r := testenv.StartRedis(t)
			f := fixture{Store: testenv.Connect(t, redisconn.Redis{URL: r.Addr}), t: t, redis: r, dumps: map[string]string{}}
			for _, path := range testenv.Must(filepath.Glob(filepath.Join(testenv.Unpack(t, sample), "redis", "*.txt"))) {
				f.dumps[strings.TrimSuffix(filepath.Base(path), ".txt")] = cacheEntry.ReplaceAllString(string(testenv.Must(os.ReadFile(path))), "")
			}
			test(t, f)
		})
	}
}

func (f fixture) restore(batch string) {
	testenv.Check(f.t, f.Conn.FlushAll(f.Ctx).Err())
	f.Restore(f.t, f.dumps[batch])
}

var expiry = regexp.MustCompile(`(?m)^("EXPIRE" .*) "\d+"$`)

// migrated finishes the migration, and returns all that Redis then holds.
func (f fixture) migrated() string {
	testenv.Check(f.t, New(f.Conn).All(f.Ctx))
	lines := strings.Split(expiry.ReplaceAllString(f.redis.Dump(f.t), "$1"), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestAFullRedisIsMigrated(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		for batch := range f.dumps {
			f.restore(batch)
			want := f.migrated()
			f.restore(batch)
			f.Conn.ConfigSet(f.Ctx, "maxmemory", "1")
			if f.migrated() != want {
				t.Errorf("%s ends otherwise", batch)
			}
			f.Conn.ConfigSet(f.Ctx, "maxmemory", "0")
		}
	})
}

func TestEveryKeyKeepsTheExpiryOfItsBatch(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		for batch := range f.dumps {
			f.restore(batch)
			want := f.Conn.TTL(f.Ctx, ledger.Ref{Name: batch}.Record()).Val().Round(time.Hour)
			f.migrated()
			for _, key := range f.Keys("snakeq:v1:batch:*") {
				if got := f.Conn.TTL(f.Ctx, key).Val().Round(time.Hour); got != want {
					t.Errorf("%s expires in %v, want %v", key, got, want)
				}
			}
		}
	})
}

func TestABatchThatNoSetListsIsMigratedByItsName(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		f.restore("value-queued")
		f.Conn.Del(f.Ctx, oldSets...)
		l := ledger.New(f.Conn)
		l.OnUnreadable = New(f.Conn).Batch
		if b := testenv.Must(l.Batch(f.Ctx, "value-queued")); b.State != ledger.Running || b.Waiting != 4 {
			t.Errorf("the batch is %s, and %d tasks wait", b.State, b.Waiting)
		}
		if listed := testenv.Must(l.Unfinished(f.Ctx)); len(listed) != 1 {
			t.Errorf("%d batches are listed", len(listed))
		}
	})
}

func TestADamagedBatchIsListedAndCostsNoOther(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		f.restore("value-done")
		f.Restore(t, f.dumps["value-queued"])
		f.Conn.Set(f.Ctx, f.Keys("*{value-queued}*:open")[0], "overwritten", 0)
		f.migrated()
		states := map[string]ledger.State{}
		for _, b := range testenv.Must(ledger.New(f.Conn).Batches(f.Ctx)) {
			states[b.Name] = b.State
		}
		if want := map[string]ledger.State{"value-done": ledger.Done, "value-queued": ledger.Unreadable}; !maps.Equal(states, want) {
			t.Errorf("the states are %v", states)
		}
	})
}

func TestNothingChangesWhileAnOldProcessIsAlive(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		f.Conn.Timings.WorkerLife, f.Conn.Timings.Silence = time.Hour, time.Hour
		now, record := time.Now().UnixMilli(), ledger.Ref{Name: "value-interrupted"}.Record()
		for name, beat := range map[string][3]string{
			`the worker with PID 7 on "old"`:                         {oldWorkers, "id", fmt.Sprint(now, ` {"host":"old","pid":7}`)},
			`the command that submits the batch "value-interrupted"`: {record, "beat:id", fmt.Sprint(now)},
		} {
			f.restore("value-interrupted")
			f.Conn.HSet(f.Ctx, beat[0], beat[1], beat[2])
			before := f.redis.Dump(t)
			if err := New(f.Conn).All(f.Ctx); !errors.Is(err, redisconn.ErrRefused) || !strings.HasSuffix(err.Error(), "processes run: "+name) {
				t.Errorf("the error is %v, want one that names %s", err, name)
			}
			if f.redis.Dump(t) != before {
				t.Error("Redis has changed")
			}
		}
	})
}
