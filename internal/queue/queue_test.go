package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/redisconn"
	"github.com/snakeq/snakeq/internal/testenv"
)

func runPool(t *testing.T, s testenv.Store, c *Client, opts PoolOptions) *Pool {
	pool := c.NewPool(opts)
	var running sync.WaitGroup
	running.Go(func() { pool.Run(s.Ctx, s.Ctx) })
	t.Cleanup(running.Wait)
	return pool
}

func send(t *testing.T, s testenv.Store, c *Client, priority, id string) Task {
	task := Task{Chunks.Queue(priority), id}
	testenv.Check(t, c.Send(s.Ctx, Chunks, task, []byte(id)))
	return task
}

func TestStates(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c := New(s.Conn)
		send(t, s, c, "normal", "waits") // a second send changes nothing
		tasks := []Task{send(t, s, c, "normal", "waits"), send(t, s, c, "normal", "x:archived"), send(t, s, c, "low", "torn"), {"snakeq-low", "none"}}
		testenv.Check(t, c.inspector.ArchiveTask("snakeq-normal", "x:archived"))
		s.Conn.Del(s.Ctx, key("snakeq-low", "pending"))
		if got, want := testenv.Must(c.States(s.Ctx, tasks)), []State{Waiting, Archived, Unlisted, Missing}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		testenv.Check(t, errors.Join(c.DeleteArchived(s.Ctx, Chunks, "x:"), c.Delete(tasks[0]), c.Delete(tasks[2]), c.Delete(tasks[3])))
		if got := testenv.Must(c.States(s.Ctx, tasks[:2])); !slices.Equal(got, []State{Missing, Missing}) {
			t.Errorf("deleted tasks are %v", got)
		}
	})
}

func TestPriorityAndRetries(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c := New(s.Conn)
		failing := send(t, s, c, "low", "low")
		send(t, s, c, "normal", "normal")
		send(t, s, c, "high", "high")
		var log testenv.Buffer
		runPool(t, s, c, PoolOptions{Slots: 1, Chunk: func(_ context.Context, id string, _ []byte) error {
			fmt.Fprint(&log, id, " ")
			if id == "low" {
				return errors.New("broken")
			}
			return nil
		}})
		testenv.Eventually(t, "it is archived", func() bool { return testenv.Must(c.States(s.Ctx, []Task{failing}))[0] == Archived })
		if got := log.String(); got != "high normal low low low low " || c.LastError(failing) != "broken" {
			t.Errorf("ran %q, and the last error is %q", got, c.LastError(failing))
		}
	})
}

func TestARingWakesAPoolThatNeverPolls(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Beat = time.Hour
		c := New(s.Conn)
		var done atomic.Int64
		pool := runPool(t, s, c, PoolOptions{Slots: 1, Chunk: func(context.Context, string, []byte) error {
			done.Add(1)
			return nil
		}})
		for i := range int64(20) {
			testenv.Eventually(t, "the pool sleeps", func() bool { return pool.bell.sleepers.Load() > 0 })
			send(t, s, c, "low", fmt.Sprint(i))
			c.Ring(s.Ctx)
			testenv.Eventually(t, "the task is done", func() bool { return done.Load() > i })
		}
	})
}

func TestASlowLinkGetsMoreServersButNoMoreSlots(t *testing.T) {
	r := testenv.StartRedis(t)
	direct := testenv.Connect(t, redisconn.Redis{URL: r.Addr})
	s := testenv.Connect(t, redisconn.Redis{URL: testenv.StartProxy(t, r.Addr, testenv.Faults{Delay: 10 * time.Millisecond}).Addr})
	s.Conn.Timings.Beat = time.Second
	for i := range 40 {
		send(t, direct, New(direct.Conn), "high", fmt.Sprint(i))
	}
	var inHand, done atomic.Int64
	runPool(t, s, New(s.Conn), PoolOptions{Slots: 3, Chunk: func(context.Context, string, []byte) error {
		if n := inHand.Add(1); n > 3 {
			t.Errorf("%d tasks are in hand", n)
		}
		time.Sleep(20 * time.Millisecond)
		inHand.Add(-1)
		done.Add(1)
		return nil
	}})
	servers := func(n int) func() bool {
		return func() bool { return len(testenv.Must(New(direct.Conn).inspector.Servers())) == n }
	}
	testenv.Eventually(t, "there is a server for each slot", servers(3))
	testenv.Eventually(t, "all are done", func() bool { return done.Load() == 40 })
	testenv.Eventually(t, "an idle pool has one server", servers(1))
}

func TestAPoolWarnsIfItDoesNotRecogniseTheDequeue(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		const warning = "does not recognise asynq's dequeue"
		opts := PoolOptions{Slots: 1, Chunk: func(context.Context, string, []byte) error { return nil }}
		known := runPool(t, s, New(s.Conn), opts)
		testenv.Eventually(t, "it has seen one", known.recognised.Load)
		later := New(s.Conn).NewPool(opts)
		later.dequeuedFrom = func([]string) string { return "" }
		var running sync.WaitGroup
		running.Go(func() { later.Run(s.Ctx, s.Ctx) })
		t.Cleanup(running.Wait)
		testenv.Eventually(t, "it warns", func() bool { return strings.Contains(s.Log.String(), warning) })
		if known.warnIfUnpaced(s.Ctx); strings.Count(s.Log.String(), warning) != 1 {
			t.Errorf("the log is:\n%s", s.Log)
		}
	})
}
