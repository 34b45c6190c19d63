package worker

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a sealed batch of two chunks, whose tasks wait.
type fixture struct {
	testenv.Store
	ledger *ledger.Ledger
	queue  *queue.Client
	ref    ledger.Ref
	chunks []task.Packed
}

func withBatch(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		all := testenv.Must(fleet.Open(s.Ctx, s.Conn))
		f := fixture{Store: s, ledger: all.Ledger, queue: all.Queue, ref: ledger.Ref{Name: "b", Generation: "gen"}, chunks: testenv.Chunks("b", "gen", 2, 1)}
		b := testenv.Must(f.ledger.Create(s.Ctx, f.ref, ledger.Params{Kind: task.KindByValue, Priority: "normal", Window: ledger.MaxOpen}, "me"))
		testenv.Check(t, f.ledger.Admit(s.Ctx, b, f.chunks))
		testenv.Must(all.Dispatch(s.Ctx, b, 0))
		testenv.Check(t, f.ledger.Seal(s.Ctx, f.ref, 2))
		test(t, f)
	})
}

// work runs a worker until the batch is in a state, and no task of it is active.
func (f fixture) work(t *testing.T, opts Options, until ledger.State) *ledger.Batch {
	opts.Redis, opts.Logger = f.Redis, f.Logger
	ctx, stop := context.WithCancel(f.Ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		if err := Run(ctx, opts); err != nil {
			t.Error(err)
		}
	})
	var b *ledger.Batch
	testenv.Eventually(t, "the batch is "+string(until), func() bool {
		b = testenv.Must(f.ledger.Reread(f.Ctx, f.ref))
		return b.State == until
	})
	return b
}

func TestEachChunkIsCommittedOnce(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.queue.Send(f.Ctx, task.KindByValue, queue.Task{Queue: "snakeq-grids-high", ID: "b:gen:0:9"}, f.chunks[0].Payload))
		var reported atomic.Int64
		b := f.work(t, Options{Concurrency: 1, OnChunk: func(Chunk) { reported.Add(1) }}, ledger.Done)
		stored := testenv.Must(f.ledger.Pages(f.Ctx, f.ref, []ledger.PageID{{Task: 0}, {Task: 1}}))
		for i, c := range f.chunks {
			if _, want := testenv.Solve(c); string(stored[i]) != string(want) {
				t.Errorf("chunk %d has the rows %q, want %q", i, stored[i], want)
			}
		}
		if b.Done != 2*testenv.GridsPerChunk || reported.Load() != 2 {
			t.Errorf("%d grids are done, in %d chunks", b.Done, reported.Load())
		}
	})
}

func TestATaskThatADeadWorkerHeldIsSentAgain(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		id := f.Conn.RPopLPush(f.Ctx, "asynq:{snakeq-grids-normal}:pending", "asynq:{snakeq-grids-normal}:active").Val()
		f.Conn.HSet(f.Ctx, "asynq:{snakeq-grids-normal}:t:"+id, "state", "active")
		f.work(t, Options{}, ledger.Done)
		if !strings.Contains(f.Log.String(), "sending it again") {
			t.Errorf("the log is:\n%s", f.Log)
		}
	})
}

func TestDamagedDataFailsItsTaskByName(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.Conn.Set(f.Ctx, "snakeq:v1:batch:{b}:gen:input:1", f.chunks[1].Data[:60], 0)
		b := f.work(t, Options{}, ledger.Failed)
		if !strings.Contains(b.Problem(), "task 1: it was archived after failing: cannot read the task's grids: it is damaged") || b.Closed != 1 {
			t.Errorf("the batch is %+v", b)
		}
	})
}
