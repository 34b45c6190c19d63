package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/test/testenv"
)

// withWaiting returns a sweeper of batches whose tasks all wait, for a large fleet. Each has a payload of 20 KB.
func withWaiting(t *testing.T, batches, shards int) (*sweeper, testenv.Store, *testenv.Redis) {
	t.Parallel()
	r := testenv.StartRedis(t)
	s := testenv.Connect(t, redisconn.Redis{URL: r.Addr})
	f := testenv.Must(Open(s.Ctx, s.Conn))
	l := f.Ledger
	for i := range batches {
		ref := ledger.Ref{Name: fmt.Sprint("b", i), Generation: "gen"}
		b := testenv.Must(l.Create(s.Ctx, ref, ledger.Params{Kind: task.KindShared, Priority: "low", PageBytes: 16 << 10}, "me"))
		for n := range shards {
			shard := task.Shard{Batch: ref.Name, Generation: "gen", Number: n, Last: n, Files: []task.File{{Path: strings.Repeat("x", 20_000)}}}
			testenv.Check(t, l.Admit(s.Ctx, b, []task.Packed{shard.Pack()}))
		}
		testenv.Check(t, l.Seal(s.Ctx, ref, shards))
	}
	s.Conn.Timings.WorkerLife = time.Hour
	testenv.Must(f.announce(s.Ctx, Worker{ID: "large", FileSlots: 1000}))
	return newSweeper(f), s, r
}

// leaveRoom sets a limit of which 70% is so much above what is in use.
func leaveRoom(t *testing.T, s testenv.Store, bytes int64) (limit int64) {
	limit = (testenv.Must(s.Conn.Memory(s.Ctx)).Used + bytes) * 100 / 70
	testenv.Check(t, s.Conn.ConfigSet(s.Ctx, "maxmemory", fmt.Sprint(limit)).Err())
	testenv.Must(s.Conn.Memory(s.Ctx))
	return limit
}

func TestNoMoreTasksAreSentThanFit(t *testing.T) {
	sweeper, s, _ := withWaiting(t, 2, 150)
	limit := leaveRoom(t, s, 1<<20)
	testenv.Check(t, sweeper.sweep(s.Ctx))
	sent, used := s.Conn.LLen(s.Ctx, "asynq:{snakeq-files-low}:pending").Val(), testenv.Must(s.Conn.Memory(s.Ctx)).Used
	if sent == 0 || used > limit*72/100 {
		t.Errorf("%d tasks have filled Redis to %d%%", sent, 100*used/limit)
	}
}

func TestASweepReadsEachBatchOnce(t *testing.T) {
	const batches = 100
	sweeper, s, r := withWaiting(t, batches, 1)
	leaveRoom(t, s, -1<<19)
	r.Client.ConfigResetStat(s.Ctx)
	testenv.Check(t, sweeper.sweep(s.Ctx))
	// That is its record and its open tasks. On a slow machine, the count may have gone stale once.
	if calls := r.Calls(t, "hgetall"); calls < batches || calls > 3*batches {
		t.Errorf("%d hashes were read", calls)
	}
}
