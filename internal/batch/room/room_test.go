package room

import (
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestWhatFits(t *testing.T) {
	const mb = 1 << 20
	chunk := task.Packed{Data: make([]byte, mb), RowsSize: 3 * mb} // needs 5 MB among others, and 6 alone
	for name, c := range map[string]struct {
		used           int64
		reserved       Reserved
		chunks         int
		alone, will    bool
		cacheMegabytes int64
	}{
		"empty":                {0, Reserved{}, 3, true, true, 49},
		"rows are owed":        {10 * mb, Reserved{Growth: 52 * mb}, 1, true, true, 0},
		"only alone":           {80 * mb, Reserved{}, 0, true, true, 0},
		"once workers have":    {86 * mb, Reserved{Backlog: 20 * mb, Freed: 20 * mb}, 0, false, true, 0},
		"never, for owed rows": {20 * mb, Reserved{Backlog: 10 * mb, Growth: 66 * mb}, 0, false, false, 0},
	} {
		r := Reading{redisconn.Memory{Used: c.used, Limit: 100 * mb}, c.reserved}
		if n := r.FitTasks([]task.Packed{chunk, chunk, chunk}, 0); n != c.chunks || r.FitsAlone(chunk) != c.alone || r.WillFit(chunk) != c.will {
			t.Errorf("%s: %d chunks fit; alone: %v; later: %v", name, n, r.FitsAlone(chunk), r.WillFit(chunk))
		}
		if r.FitsCache(c.cacheMegabytes*mb) != (c.cacheMegabytes > 0) || r.FitsCache((c.cacheMegabytes+2)*mb) {
			t.Errorf("%s: the cache may not grow by %d MB", name, c.cacheMegabytes)
		}
	}
}

func TestSmallTasksPassTheBulkShare(t *testing.T) {
	const mb = 1 << 20
	tasks := slices.Repeat([]task.Packed{{Data: make([]byte, 1000)}}, 24)
	for name, c := range map[string]struct {
		used, backlog int64
		want          int
	}{"past the bulk share": {75 * mb, 0, 24}, "in a large batch": {75 * mb, mb, 0}, "past the last share": {91 * mb, 0, 0}} {
		r := Reading{Memory: redisconn.Memory{Used: c.used, Limit: 100 * mb}}
		if got := r.FitTasks(tasks, c.backlog); got != c.want {
			t.Errorf("%s: %d tasks fit, want %d", name, got, c.want)
		}
	}
}

func TestWhatEveryBatchReservesCounts(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		l := ledger.New(s.Conn)
		var want Reserved
		for _, name := range []string{"a", "b"} {
			chunks := testenv.Chunks(name, "gen", 1, 1)
			chunks[0].RowsSize = 4000
			testenv.Check(t, l.Admit(s.Ctx, testenv.Must(l.Create(s.Ctx, ledger.Ref{Name: name, Generation: "gen"}, ledger.Params{}, "me")), chunks))
			want.Backlog += int64(len(chunks[0].Data))
			want.Growth += 5000 - int64(len(chunks[0].Data))
		}
		if got, err := NewGauge(s.Conn, l).recentCount(s.Ctx, bound{}); err != nil || got != want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	})
}

func TestOneEnqueuerHasTheLock(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Grace = time.Hour
		g := NewGauge(s.Conn, nil)
		takes := func(enqueuer string) bool { return testenv.Must(g.TryLock(s.Ctx, enqueuer)) }
		first, again := takes("a"), takes("a")
		g.Unlock(s.Ctx, "b")
		if !first || !again || takes("b") {
			t.Error("a has not kept the lock")
		}
		g.Unlock(s.Ctx, "a")
		if !takes("b") {
			t.Error("b did not get the lock")
		}
	})
}
