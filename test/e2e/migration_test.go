//go:build unix && full

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/test/testenv"
)

// These tests migrate the samples of released_test.go under hard conditions. They must then open as whole as ever.

func TestTheMigrationOfEachRelease(t *testing.T) {
	for name, migrate := range map[string]func(shell, *testenv.Redis){
		"at 85% of the limit": migrateNearlyFull, "twice at once": migrateTwiceAtOnce, "killed at each step": migrateWithKills,
	} {
		t.Run(name, func(t *testing.T) {
			forEachRelease(t, func(t *testing.T, commit string) {
				t.Parallel()
				r := testenv.StartRedis(t)
				store := testenv.Connect(t, enqueue.Redis{URL: r.Addr})
				s, sample := restoreSample(t, commit, store)
				migrate(s, r)
				if left := slices.Concat(store.Keys("snakeq:v[123]:batches"), store.Keys("asynq:*:t:*")); len(left) > 0 {
					t.Errorf("the migration has left %v", left)
				}
				s.opensWhole(sample, commit, store)
			})
		})
	}
}

func migrateNearlyFull(s shell, r *testenv.Redis) {
	testenv.Check(s.t, r.Client.SetRange(s.t.Context(), "filler", 16<<20, "x").Err())
	used := testenv.Must(strconv.Atoi(r.Info(s.t, "used_memory")))
	testenv.Check(s.t, r.Client.ConfigSet(s.t.Context(), "maxmemory", fmt.Sprint(used*100/85)).Err())
	s.run(0, "status")
	neverFull(s.t, r)
	testenv.Check(s.t, r.Client.ConfigSet(s.t.Context(), "maxmemory", "0").Err()) // the open batches need room for their rows
}

func migrateTwiceAtOnce(s shell, r *testenv.Redis) {
	slow := s.at(testenv.StartProxy(s.t, r.Addr, testenv.Faults{Delay: time.Millisecond}).Addr)
	first, second := slow.start("workers"), slow.start("workers")
	first.Expect(0)
	second.Expect(0)
}

// migrateWithKills lets each process run one script more than the one before.
func migrateWithKills(s shell, r *testenv.Redis) {
	for scripts := 0; ; scripts++ {
		proxy := testenv.StartProxy(s.t, r.Addr, testenv.Faults{Hold: "evalsha", HoldAfter: scripts})
		p := s.at(proxy.Addr).start("workers")
		testenv.Eventually(s.t, "it ends or is held", func() bool { return p.Ended() || proxy.Counts().Held > 0 })
		if p.Ended() {
			p.Expect(0)
			return
		}
		p.Kill()
		proxy.Set(testenv.Faults{Down: true})
	}
}

func TestAUserWhoMayOnlyReadIsToldHowToMigrate(t *testing.T) {
	t.Parallel()
	r := testenv.StartRedis(t)
	s, _ := restoreSample(t, testenv.LastRelease, testenv.Connect(t, enqueue.Redis{URL: r.Addr}))
	r.Client.Do(t.Context(), "acl", "setuser", "reader", "on", "nopass", "~*", "+@all", "-@write")
	reader := s.at("redis://reader:x@" + r.Addr)
	reader.fails(3, "results value-done", "batches of an earlier release", `run "snakeq status" once`, "a user who may write")
	s.run(0, "status")
	reader.run(0, "results", "value-done")
}
