//go:build unix && full

package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/test/testenv"
)

const recordOfB = "snakeq:v1:batch:{b}"

// onCluster is sharing for a Cluster.
func onCluster(t *testing.T, grids int, opts testenv.ClusterOptions) (shell, *testenv.Cluster, *testenv.Dataset) {
	s := newShell(t)
	c := testenv.StartCluster(t, opts)
	d := testenv.NewDataset(t, "g.jsonl", grids, 8, 1)
	s.dir = filepath.Dir(d.Path)
	return s.at(c.Addr).with("SNAKEQ_DATA_ROOT=."), c, d
}

func TestEveryCommandOnACluster(t *testing.T) {
	s, c, d := onCluster(t, 30_000, testenv.ClusterOptions{Replicas: true, Args: []string{"--maxmemory", "100mb"}})
	replica, frozen, dead := c.Nodes[3].Addr, c.Nodes[4], testenv.FreeAddr(t)
	frozen.Signal(syscall.SIGSTOP)
	for _, address := range []string{replica, dead + "," + frozen.Addr + "," + replica, "redis://" + dead + "/0?addr=" + replica} {
		s.at(address).run(0, "health")
	}
	frozen.Signal(syscall.SIGCONT)
	s.at("redis://"+c.Addr+"/2").fails(3, "status", "only database 0")
	s.at(dead+","+testenv.StartRedis(t).Addr).fails(2, "status", "no node of a Cluster")

	s.share("g.jsonl")
	s.run(0, "enqueue", "--batch", "unwanted", "g.jsonl")
	_, url := s.serve("dashboard")
	contains(t, get(t, url+"/"), "no worker is alive", "of 300.0 MB")
	contains(t, get(t, url+"/asynq/api/queues/snakeq-files-normal/pending_tasks"), "batch b, task 0, g.jsonl")
	contains(t, get(t, url+"/asynq/api/queues"), "snakeq-grids-normal")
	contains(t, get(t, url+"/asynq/api/redis_info"), `"cluster":true`, "cluster_known_nodes:6")
	contains(t, get(t, url+"/metrics")+get(t, url+"/healthz"), `snakeq_batches{state="running"} 2`, "ok\n")
	fetch(t, http.MethodPost, url+"/asynq/api/queues/snakeq-files-normal:pause", http.StatusNoContent)
	s.until("b", "is paused", func(got status) bool { return got.Waiting == "queue paused" })
	fetch(t, http.MethodPost, url+"/asynq/api/queues/snakeq-files-normal:resume", http.StatusNoContent)
	contains(t, s.run(0, "cancel", "unwanted").Out.String(), "cancelled")
	s.run(0, "retry", "b")

	w := s.worker("--cache-ttl", "1h")
	s.finish("b", d)
	contains(t, s.run(0, "workers").Out.String(), `"has_data_root":true`)
	contains(t, get(t, url+"/batches/b?page=201"), d.Hashes[10_000].String())
	d.Verify(t, strings.NewReader(get(t, url+"/batches/b/rows.jsonl")))
	entries := strings.Count(s.run(0, "get", "g.jsonl").Out.String(), "\n") - repeats(d)
	for _, master := range c.Masters() {
		if n := len(master.Client.Keys(t.Context(), "snakeq:v1:grid:*").Val()); n < entries/4 {
			t.Errorf("a master has %d entries of %d", n, entries)
		}
	}
	if ttl := c.Client.TTL(t.Context(), "snakeq:v1:grid:"+d.Hashes[0].String()).Val(); ttl < time.Minute {
		t.Errorf("an entry expires in %v", ttl)
	}
	contains(t, s.run(0, "cache", "stats").Out.String(), fmt.Sprintf(`"entries":%d,`, entries), `"redis_limit_bytes":314572800`)
	contains(t, s.run(0, "cache", "clear").Out.String(), fmt.Sprintf(`"removed":%d}`, entries))
	lacks(t, w.Err.String(), "WARN", "ERROR")
	w.Signal(syscall.SIGTERM)
	w.Expect(0)
	d.Verify(t, stdout(s.run(0, "run", "--drain", "g.jsonl")))
	if cached := d.Verify(t, stdout(s.run(0, "run", "--shared", "g.jsonl"))); cached != len(d.Moves) {
		t.Errorf("%d were cached", cached)
	}
	s.run(0, "rm", "b")
	if left := c.MasterOf(recordOfB).Client.Keys(t.Context(), "*{b}*").Val(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// repeats counts the grids that have come before.
func repeats(d *testenv.Dataset) int {
	seen := map[string]bool{}
	for _, hash := range d.Hashes {
		seen[hash.String()] = true
	}
	return len(d.Hashes) - len(seen)
}

func TestEveryMasterIsLookedAt(t *testing.T) {
	s, c, d := onCluster(t, 100_000, testenv.ClusterOptions{})
	s = s.quick()
	set := func(r *testenv.Redis, limit, policy string) {
		testenv.Check(t, r.Client.Do(t.Context(), "config", "set", "maxmemory", limit, "maxmemory-policy", policy).Err())
	}
	for _, master := range c.Nodes {
		set(master, "50mb", "allkeys-lru")
		s.fails(3, "health", master.Addr, "allkeys-lru")
		s.fails(3, "enqueue g.jsonl", master.Addr, "noeviction")
		set(master, "1", "noeviction")
		s.fails(3, "health", master.Addr, "Redis is full")
		set(master, "0", "noeviction")
		master.Client.ConfigResetStat(t.Context())
	}

	// Only the batch's master is short of room.
	small := c.MasterOf(recordOfB)
	for _, master := range c.Nodes {
		set(master, map[bool]string{true: "8mb", false: "1gb"}[master == small], "noeviction")
	}
	s.worker()
	s.share("g.jsonl")
	s.until("b", "says why it waits", func(got status) bool { return got.Waiting == "Redis full" })
	contains(t, s.run(0, "cache", "stats").Out.String(), "has stopped growing")
	d.Verify(t, stdout(s.run(0, "results", "--wait", "--drain", "b")))
	neverFull(t, small)
}

func TestAClusterWithTLSAndAnACLUser(t *testing.T) {
	s := newShell(t)
	args := append(s.issueCertificates(), strings.Fields("--tls-cluster yes --requirepass hunter2 "+documentedUser)...)
	pair := testenv.Must(tls.LoadX509KeyPair(s.dir+"/host.crt", s.dir+"/host.key"))
	c := testenv.StartCluster(t, testenv.ClusterOptions{Args: args, Tune: func(o *redis.Options) {
		o.Password, o.TLSConfig = "hunter2", &tls.Config{Certificates: []tls.Certificate{pair}, InsecureSkipVerify: true}
	}})
	s.at("rediss://:hunter2@"+c.Addr).fails(3, "status", "certificate", "--redis-ca")
	s = s.with("SNAKEQ_REDIS_CA=ca.crt", "SNAKEQ_REDIS_CERT=host.crt", "SNAKEQ_REDIS_KEY=host.key")
	lacks(t, s.at("rediss://:hunter3@"+c.Addr).fails(3, "status", "check the user and password").Err.String(), "hunter3")
	s.at("rediss://:hunter2@" + c.Addr + "," + c.Nodes[1].Addr + "?tls_verify_node_host=true").works()
	s.at("rediss://snakeq@" + c.Addr).with("SNAKEQ_REDIS_PASSWORD=hunter2/@").works()
}

// underWay starts a worker, an enqueuer and a reader of batch b, over links so slow that it lasts.
func underWay(t *testing.T, shared bool, failAfter time.Duration) (_ shell, _ *testenv.Cluster, _ *testenv.Dataset, enqueue []string, enqueuer, reader *testenv.Process) {
	s, c, d := onCluster(t, 200_000, testenv.ClusterOptions{Replicas: true, Proxied: true, FailAfter: failAfter})
	s = s.quick()
	delay(c, 40*time.Millisecond)
	s.worker("--concurrency", "1")
	enqueue = []string{"enqueue", "--batch", "b", "--backlog", "100KB", "g.jsonl"}
	if shared {
		enqueue = append(enqueue, "--shared", "--split", "1MB", "--backlog", "600B")
	}
	enqueuer = s.start(enqueue...)
	s.until("b", "has rows", func(got status) bool { return got.Done > 0 })
	return s, c, d, enqueue, enqueuer, s.start("results", "--wait", "b")
}

func delay(c *testenv.Cluster, by time.Duration) {
	for _, proxy := range c.Proxies {
		proxy.Set(testenv.Faults{Delay: by})
	}
}

func (s shell) mustBeUnfinished() {
	s.t.Helper()
	if got := s.status("b"); got.State == "done" {
		s.t.Fatal("the batch ended before the fault")
	}
}

func TestABatchOutlivesAMaster(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run("shared="+strconv.FormatBool(shared), func(t *testing.T) {
			s, c, d, enqueue, enqueuer, reader := underWay(t, shared, 2*time.Second)
			queue := map[bool]string{false: "{snakeq-grids-normal}", true: "{snakeq-files-normal}"}[shared]
			for _, key := range []string{recordOfB, queue} {
				s.mustBeUnfinished()
				c.Replace(c.MasterOf(key))
			}
			delay(c, 0)
			// The replicas are 40 ms behind, so they may have missed writes. That must be said.
			for resumes := 0; enqueuer.Status() != 0 || reader.Status() != 0; resumes++ {
				if resumes == 3 {
					t.Fatalf("the batch is still not whole: %+v", s.status("b"))
				}
				reader.Status()
				for _, row := range rows(t, reader) {
					if !d.IsRight(row) {
						t.Fatalf("a wrong row: %+v", row)
					}
				}
				enqueuer = s.start(enqueue...)
				enqueuer.Status()
				reader = s.start("results", "--wait", "b")
			}
			d.Verify(t, stdout(reader))
			s.finish("b", d)
		})
	}
}

func TestAFrozenMasterIsLeftBehind(t *testing.T) {
	s, c, d := onCluster(t, 20_000, testenv.ClusterOptions{Replicas: true, FailAfter: 2 * time.Second})
	s = s.quick().at("redis://" + c.Addr + "?read_timeout=1h")
	s.share("g.jsonl")
	reader := s.start("results", "--wait", "b")
	says(t, reader, "no worker")
	c.MasterOf(recordOfB).Signal(syscall.SIGSTOP)
	s.at(c.Nodes[3].Addr + "," + c.Nodes[4].Addr).patientWorker()
	d.Verify(t, stdout(reader.Expect(0)))
}

// patientWorker starts a worker again for as long as the Cluster refuses it.
func (s shell) patientWorker() {
	w := s.start("worker")
	testenv.Eventually(s.t, "a worker has started", func() bool {
		if w.Ended() {
			w = s.start("worker")
		}
		return strings.Contains(w.Err.String(), "worker started")
	})
}

func TestABatchNeedsNoResumeWhileSlotsMove(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run("shared="+strconv.FormatBool(shared), func(t *testing.T) {
			s, c, d, _, enqueuer, reader := underWay(t, shared, 0)
			for _, key := range []string{
				recordOfB, "{snakeq-grids-normal}", "{snakeq-files-normal}", "{workers}", "snakeq:v4:unfinished", "snakeq:v4:unfinished",
				"snakeq:v1:grid:" + d.Hashes[0].String(), recordOfB,
			} {
				s.mustBeUnfinished()
				c.MoveSlot(key, func() { time.Sleep(30 * time.Millisecond) })
			}
			delay(c, 0)
			enqueuer.Expect(0)
			d.Verify(t, stdout(reader.Expect(0)))
			s.finish("b", d)
		})
	}
}
