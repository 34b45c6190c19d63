package worker

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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
		f := fixture{Store: s, queue: queue.New(s.Conn), ref: ledger.Ref{Name: "b", Generation: "gen"}, chunks: testenv.Chunks("b", "gen", 2, 1)}
		f.ledger = ledger.New(s.Conn, f.queue)
		b := testenv.Must(f.ledger.Create(s.Ctx, f.ref, ledger.Params{Priority: "normal"}, "me"))
		for _, c := range testenv.Must(f.ledger.Admit(s.Ctx, b, 0, f.chunks)) {
			testenv.Check(t, f.ledger.Revive(s.Ctx, b, c))
		}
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
		testenv.Check(t, f.queue.Send(f.Ctx, queue.Chunks, queue.Task{Queue: "snakeq-high", ID: "twin"}, f.chunks[0].Payload))
		var reported atomic.Int64
		b := f.work(t, Options{Concurrency: 1, OnChunk: func(Chunk) { reported.Add(1) }}, ledger.Done)
		stored := testenv.Must(f.ledger.Rows(f.Ctx, f.ref, []int{0, 1}))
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

func TestATaskThatADeadWorkerHeldIsCopied(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		id := f.Conn.RPopLPush(f.Ctx, "asynq:{snakeq-normal}:pending", "asynq:{snakeq-normal}:active").Val()
		f.Conn.HSet(f.Ctx, "asynq:{snakeq-normal}:t:"+id, "state", "active")
		f.work(t, Options{}, ledger.Done)
		if !strings.Contains(f.Log.String(), "sending a copy") {
			t.Errorf("the log is:\n%s", f.Log)
		}
	})
}

func TestDamagedDataFailsItsChunkByName(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.Conn.Set(f.Ctx, "snakeq:v1:batch:{b}:gen:chunk:1", f.chunks[1].Data[:60], 0)
		b := f.work(t, Options{}, ledger.Failed)
		if !strings.Contains(b.Problem(), "chunk 1: its task was archived after failing: cannot read the chunk: it is damaged") || b.Committed != 1 {
			t.Errorf("the batch is %+v", b)
		}
	})
}
