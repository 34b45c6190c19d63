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

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/test/testenv"
)

func runPool(t *testing.T, s testenv.Store, c *Client, opts PoolOptions) *Pool {
	pool := c.NewPool(opts)
	var running sync.WaitGroup
	running.Go(func() { pool.Run(s.Ctx, s.Ctx) })
	t.Cleanup(running.Wait)
	return pool
}

func forAllKinds(handle Handler) map[task.Kind]Handler {
	return map[task.Kind]Handler{task.KindByValue: handle, task.KindShared: handle, task.KindWritten: handle}
}

func send(t *testing.T, s testenv.Store, c *Client, priority, id string) Task {
	sent := Task{Name(task.KindByValue, priority), id}
	testenv.Check(t, c.Send(s.Ctx, task.KindByValue, sent, []byte(id)))
	return sent
}

func TestStates(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c := New(s.Conn)
		send(t, s, c, "normal", "waits") // a second send changes nothing
		tasks := []Task{send(t, s, c, "normal", "waits"), send(t, s, c, "normal", "x:archived"), send(t, s, c, "low", "torn"), {"snakeq-grids-low", "none"}}
		testenv.Check(t, c.inspector.ArchiveTask("snakeq-grids-normal", "x:archived"))
		s.Conn.Del(s.Ctx, key("snakeq-grids-low", "pending"))
		if got, want := testenv.Must(c.States(s.Ctx, tasks)), []State{Pending, Archived, Unlisted, Missing}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		testenv.Check(t, errors.Join(c.DeleteAll(s.Ctx, task.KindByValue, "x:", Archived), c.Delete(tasks[0]), c.Delete(tasks[2]), c.Delete(tasks[3])))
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
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(func(_ context.Context, d Delivery) error {
			fmt.Fprint(&log, d.ID, " ")
			if d.ID == "low" {
				return errors.New("broken")
			}
			return nil
		})})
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
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(func(context.Context, Delivery) error {
			done.Add(1)
			return nil
		})})
		for i := range int64(20) {
			time.Sleep(5 * time.Millisecond) // the pool has mostly gone to sleep by then
			send(t, s, c, "low", fmt.Sprint(i))
			c.Ring(s.Ctx)
			testenv.Eventually(t, "the task is done", func() bool { return done.Load() > i })
		}
	})
}

// A gate holds each task until the test lets one go, and logs their starts.
type gate struct {
	log  testenv.Buffer
	open chan struct{}
}

func (g *gate) handle(ctx context.Context, d Delivery) error {
	fmt.Fprint(&g.log, d.ID, " ")
	select {
	case <-g.open:
	case <-ctx.Done():
	}
	return nil
}

func (g *gate) expect(t *testing.T, started string) {
	t.Helper()
	testenv.Eventually(t, "these have started: "+started, func() bool { return len(g.log.String()) >= len(started) })
	time.Sleep(testenv.QuickBeat / 2) // time for one too many
	if got := g.log.String(); got != started {
		t.Fatalf("started %q, want %q", got, started)
	}
}

func sendAll(t *testing.T, s testenv.Store, c *Client, kind task.Kind, priority string, ids ...string) {
	for _, id := range ids {
		testenv.Check(t, c.Send(s.Ctx, kind, Task{Name(kind, priority), id}, nil))
	}
	c.Ring(s.Ctx)
}

func TestAFullPoolTakesOnlyATaskOfHigherPriority(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c, g := New(s.Conn), new(gate)
		runPool(t, s, c, PoolOptions{Slots: 4, FileSlots: 1, Handlers: forAllKinds(g.handle)})
		sendAll(t, s, c, task.KindShared, "low", "l1", "l2")
		g.expect(t, "l1 ")
		sendAll(t, s, c, task.KindByValue, "normal", "c1")
		g.expect(t, "l1 c1 ")
		sendAll(t, s, c, task.KindWritten, "normal", "n1", "n2")
		g.expect(t, "l1 c1 n1 ")
		sendAll(t, s, c, task.KindByValue, "normal", "c2", "c3")
		g.expect(t, "l1 c1 n1 c2 ")
		sendAll(t, s, c, task.KindShared, "high", "h1", "h2")
		g.expect(t, "l1 c1 n1 c2 h1 ")
	})
}

func TestOverASlowLinkChunksAreTakenTogetherButWithinTheSlots(t *testing.T) {
	r := testenv.StartRedis(t)
	s := testenv.Connect(t, redisconn.Redis{URL: testenv.StartProxy(t, r.Addr, testenv.Faults{Delay: 5 * time.Millisecond}).Addr})
	c, g := New(s.Conn), &gate{open: make(chan struct{})}
	sendAll(t, s, c, task.KindByValue, "normal", "1", "2", "3", "4", "5", "6")
	runPool(t, s, c, PoolOptions{Slots: 4, FileSlots: 1, Handlers: forAllKinds(g.handle)})
	testenv.Eventually(t, "four have started", func() bool { return len(g.log.String()) >= len("1 2 3 4 ") })
	time.Sleep(testenv.QuickBeat / 2) // time for one too many
	if active := r.Client.LLen(s.Ctx, key("snakeq-grids-normal", "active")).Val(); active != 4 {
		t.Errorf("%d tasks have been taken", active)
	}
	close(g.open)
	testenv.Eventually(t, "each has started", func() bool { return len(g.log.String()) == len("1 2 3 4 5 6 ") })
}

func TestTheKindsOfOnePriorityTakeTurns(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c, g := New(s.Conn), &gate{open: make(chan struct{})}
		close(g.open)
		sendAll(t, s, c, task.KindByValue, "normal", "c1", "c2", "c3")
		sendAll(t, s, c, task.KindShared, "normal", "s1", "s2")
		sendAll(t, s, c, task.KindWritten, "normal", "w1")
		sendAll(t, s, c, task.KindWritten, "low", "l1")
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(g.handle)})
		g.expect(t, "c1 s1 w1 c2 s2 c3 l1 ")
	})
}

func TestAPoolWarnsIfItDoesNotRecogniseTheDequeue(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		const warning = "does not recognise asynq's dequeue"
		opts := PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(func(context.Context, Delivery) error { return nil })}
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

func TestATaskHasAWholeLeaseAfterAnIdleSpell(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c, g := New(s.Conn), new(gate)
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(g.handle)})
		time.Sleep(2100 * time.Millisecond) // a lease ends on a whole second
		sent := time.Now()
		sendAll(t, s, c, task.KindByValue, "high", "late")
		g.expect(t, "late ")
		ends := s.Conn.ZScore(s.Ctx, key("snakeq-grids-high", "lease"), "late").Val()
		if lease := int64(ends) - sent.Unix(); lease < 30 {
			t.Errorf("the lease is %d s, want 30", lease)
		}
	})
}

func TestALentSlotTakesAnotherTask(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c, g := New(s.Conn), new(gate)
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(func(ctx context.Context, d Delivery) error {
			if d.ID == "lends" {
				fmt.Fprint(&g.log, "before ")
				defer d.LendSlot()()
				<-ctx.Done()
				return nil
			}
			return g.handle(ctx, d)
		})})
		sendAll(t, s, c, task.KindShared, "low", "lends", "second", "third")
		g.expect(t, "before second ")
	})
}

func TestAFinalErrorIsArchivedAtOnce(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		c := New(s.Conn)
		var tries atomic.Int64
		failing := send(t, s, c, "low", "low")
		runPool(t, s, c, PoolOptions{Slots: 1, FileSlots: 1, Handlers: forAllKinds(func(context.Context, Delivery) error {
			tries.Add(1)
			return Final(errors.New("no space"))
		})})
		testenv.Eventually(t, "it is archived", func() bool { return testenv.Must(c.States(s.Ctx, []Task{failing}))[0] == Archived })
		if got := c.LastError(failing); got != "no space" || tries.Load() != 1 {
			t.Errorf("the error is %q, after %d tries", got, tries.Load())
		}
	})
}
