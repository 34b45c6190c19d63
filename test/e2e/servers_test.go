//go:build unix && full

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestRefusalsAreNamed(t *testing.T) {
	s, r, d := queued(t)
	s = s.quick()
	s.write("g.json", shaft)
	testenv.Check(t, inspector(r).PauseQueue("snakeq-grids-normal"))
	w, waiting := s.worker(), s.start("results", "--wait", "b")
	do := func(command string) {
		t.Helper()
		var args []any
		for word := range strings.FieldsSeq(command) {
			args = append(args, word)
		}
		testenv.Check(t, r.Client.Do(t.Context(), args...).Err())
	}
	refuses := func(words ...string) {
		t.Helper()
		for _, args := range []string{"health", "enqueue g.json", "worker"} {
			lacks(t, s.fails(3, args, words...).Err.String(), "docker compose", "unreachable")
		}
		says(t, w, words[0])
		says(t, waiting, words[0])
	}

	do("replicaof 127.0.0.1 " + testenv.StartRedis(t, "--requirepass", "so that it never syncs").Port)
	refuses("read-only replica", "name its master")
	do("replicaof no one")

	do("config set min-replicas-to-write 1")
	refuses("too few replicas", "min-replicas-to-write")
	do("config set min-replicas-to-write 0")

	blocker := filepath.Join(r.Dir, "dump.rdb")
	testenv.Check(t, os.MkdirAll(filepath.Join(blocker, "in the way"), 0o700))
	r.Client.ConfigSet(t.Context(), "save", "3600 1")
	do("bgsave")
	testenv.Eventually(t, "the save fails", func() bool { return r.Info(t, "rdb_last_bgsave_status") == "err" })
	refuses("cannot save to its disk", "free space")
	r.Client.ConfigSet(t.Context(), "save", "")

	do("config set maxclients 1")
	s.fails(3, "status", "client limit", "maxclients")
	do("config set maxclients 1000")

	testenv.Check(t, inspector(r).UnpauseQueue("snakeq-grids-normal"))
	d.Verify(t, stdout(waiting.Expect(0)))
	r.Client.Set(t.Context(), r.Client.Keys(t.Context(), "*{b}*:rows").Val()[0], "overwritten", 0)
	s.fails(3, "results --wait b", "damaged", "snakeq rm")
	s.run(0, "rm", "b")
}

func startReplica(t *testing.T, master *testenv.Redis) *testenv.Redis {
	master.Client.ConfigSet(t.Context(), "repl-diskless-sync-delay", "0")
	replica := testenv.StartRedis(t, "--replicaof", "127.0.0.1", master.Port)
	testenv.Eventually(t, "the replica is in step", func() bool { return replica.Info(t, "master_link_status") == "up" })
	return replica
}

func TestFailoverBehindOneHostName(t *testing.T) {
	s, master := withRedis(t)
	replica := startReplica(t, master)
	name := testenv.StartProxy(t, master.Addr, testenv.Faults{})
	s = s.at(name.Addr).quick()
	d := testenv.NewDataset(t, "g.pbm", 60_000, 16, 1)
	s.worker()
	enqueuer, rest := s.halfway(d)
	s.until("b", "is under way", func(got status) bool { return got.Done > 0 })

	// FAILOVER loses no write, and leaves the old master's clients connected.
	testenv.Check(t, master.Client.Do(t.Context(), "failover").Err())
	testenv.Eventually(t, "the replica leads", func() bool { return replica.Info(t, "role") == "master" })
	name.Retarget(replica.Addr)
	rest()
	enqueuer.Expect(0)
	s.finish("b", d)
}

func startSentinel(t *testing.T, master *testenv.Redis) (addr string, _ *testenv.Process) {
	addr, dir := testenv.FreeAddr(t), t.TempDir()
	_, port, _ := strings.Cut(addr, ":")
	conf := filepath.Join(dir, "sentinel.conf")
	testenv.Check(t, os.WriteFile(conf, fmt.Appendf(nil, "bind 127.0.0.1\nport %s\ndir %s\nsentinel monitor main 127.0.0.1 %s 1\n"+
		"sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n", port, dir, master.Port), 0o600))
	p := testenv.Start(t, testenv.Command(testenv.Need(t, "redis-sentinel"), conf))
	testenv.Eventually(t, "the Sentinel watches", func() bool { return strings.Contains(p.Out.String(), "+monitor") })
	return addr, p
}

func TestSentinelFailover(t *testing.T) {
	s, master := withRedis(t)
	startReplica(t, master)
	sentinel, watcher := startSentinel(t, master)
	testenv.Eventually(t, "the Sentinel knows the replica", func() bool { return strings.Contains(watcher.Out.String(), "+slave") })

	s = s.at("redis://" + sentinel + "?master_name=main")
	d := testenv.NewDataset(t, "g.pbm", 60_000, 16, 1)
	s.worker()
	enqueuer, rest := s.halfway(d)
	s.until("b", "is under way", func(got status) bool { return got.Done > 0 })
	rest()
	master.Kill()
	testenv.Eventually(t, "the replica leads", func() bool { return strings.Contains(watcher.Out.String(), "+switch-master") })
	// The replica may have missed writes. Then that must be said, and a resume must mend it.
	if enqueuer.Status() != 0 || s.start("results", "--wait", "b").Status() != 0 {
		s.run(0, "enqueue", "--batch", "b", d.Path)
	}
	s.finish("b", d)
}

func TestSentinelAddresses(t *testing.T) {
	s, master := withRedis(t)
	live, _ := startSentinel(t, master)
	frozen, watcher := startSentinel(t, master)
	watcher.Signal(syscall.SIGSTOP)
	for range 5 {
		s.at("redis://"+frozen+"?master_name=main&addr="+live).run(0, "health")
	}
	s.at(live).fails(3, "health", "Sentinel", "master_name")
	s.at(live).fails(3, "status", "Sentinel", "master_name")
	for _, option := range []string{"route_randomly=true", "route_by_latency=true", "replica_only=true", "pool_size=99999999999"} {
		s.at("redis://"+live+"?master_name=main&"+option).fails(2, "health", "bad Redis settings")
	}
}

func TestNothingOfAnUnfinishedBatchCanBeEvicted(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "16mb", "--maxmemory-policy", "volatile-lru")
	d := testenv.NewDataset(t, "g.pbm", 40_000, 16, 1)
	s.worker()
	enqueuer, rest := s.halfway(d)
	s.until("b", "has no task left", func(got status) bool { return got.Done == got.Total })
	for i := range 2000 {
		r.Client.Set(t.Context(), fmt.Sprint("theirs", i), strings.Repeat("x", 20_000), time.Hour)
	}
	if r.Info(t, "evicted_keys") == "0" {
		t.Fatal("nothing was evicted")
	}
	r.Client.ConfigSet(t.Context(), "maxmemory", "64mb")
	rest()
	enqueuer.Expect(0)
	s.finish("b", d)
}

// The rule is the one in docs/operations.md.
const documentedUser = "--user snakeq on >hunter2/@ ~snakeq:* ~asynq:* resetchannels &asynq:* +@all -@dangerous"

func TestAnIdleWorkerRunsFewScripts(t *testing.T) {
	s, r := withRedis(t, strings.Fields(documentedUser)...)
	s = s.at("redis://snakeq:hunter2%2F%40@" + r.Addr)
	w := s.worker("--data-root", ".") // it then has twice the queues
	s.run(0, "enqueue", "--batch", "b", s.write("g.json", shaft))
	s.run(0, "results", "--wait", "b")

	r.Client.ConfigResetStat(t.Context())
	start := time.Now()
	time.Sleep(4 * time.Second)
	scripts := r.Scripts(t)
	if rate := float64(scripts) / time.Since(start).Seconds(); scripts == 0 || rate >= 15 {
		t.Errorf("%.1f scripts a second", rate)
	}
	if listeners := r.Client.PubSubNumSub(t.Context(), "asynq:snakeq:wake").Val(); listeners["asynq:snakeq:wake"] != 1 {
		t.Errorf("the worker does not listen for new tasks: %v", listeners)
	}
	lacks(t, w.Err.String(), "WARN")
}

func TestWorkersThatStartTogetherHoldFewConnections(t *testing.T) {
	skipIfRaced(t)
	s, r := withRedis(t)
	var workers []*testenv.Process
	for range 30 {
		workers = append(workers, s.start("worker"))
	}
	for _, w := range workers {
		says(t, w, "worker started")
	}
	testenv.Eventually(t, "all are listed", func() bool { return strings.Count(s.run(0, "workers").Out.String(), "\n") == 30 })
	if n := testenv.Must(strconv.Atoi(r.Info(t, "connected_clients"))); n > 30*8 {
		t.Errorf("30 workers hold %d connections", n)
	}
}

func TestAShardedServerThatLooksLikeOne(t *testing.T) {
	s, r := withRedis(t)
	sharded := testenv.StartSharded(t, r.Addr)
	s = s.at(sharded.Addr)
	d := testenv.NewDataset(t, "g.jsonl", 30_000, 16, 1)
	root := filepath.Dir(d.Path)
	s = s.with("SNAKEQ_DATA_ROOT="+root, "SNAKEQ_OUTPUT_ROOT="+s.dir)
	s.run(0, "health")
	s.worker()
	s.run(0, "enqueue", "--batch", "value", d.Path)
	s.finish("value", d)
	s.run(0, "enqueue", "--batch", "shared", "--shared", d.Path)
	if cached := s.finish("shared", d); cached != len(d.Moves) {
		t.Errorf("only %d answers were cached", cached)
	}
	d.Verify(t, stdout(s.run(0, "run", "--drain", d.Path)))
	for _, command := range []string{"label --shared --output-dir out " + d.Path, "status", "workers", "cache stats", "rm value", "cache clear"} {
		s.fails(0, command)
	}
	// A worker learns from its first offer to the cache that the server has slots.
	if refused := sharded.Refused.String(); strings.ReplaceAll(refused, "msetnx\n", "") != "" || strings.Count(refused, "\n") > len(d.Moves)/64/2 {
		t.Errorf("the server has refused:\n%s", refused)
	}
}
