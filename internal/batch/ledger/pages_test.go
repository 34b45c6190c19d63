package ledger

import (
	"errors"
	"slices"
	"testing"

	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/test/testenv"
)

// withShards gives a shared batch of four ranges of one file, of which three are admitted.
func withShards(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		f := fixture{Ledger: New(s.Conn, queue.New(s.Conn)), t: t, ctx: s.Ctx, ref: Ref{"b", "gen"}}
		for i := range 4 {
			part := input.Part{Stamp: storage.Stamp{Size: 400}, Layout: "lines", Start: int64(100 * i), End: int64(100*i + 100)}
			f.chunks = append(f.chunks, task.Shard{Batch: "b", Generation: "gen", Number: i, Last: 3, Files: []task.File{{Part: part}}}.Pack())
		}
		testenv.Must(f.Create(f.ctx, f.ref, Params{Format: Shared, Priority: "low", ShardBytes: 100, Bytes: 400}, "me"))
		testenv.Must(f.admitFirst(3))
		test(t, f)
	})
}

// page commits a page of two invalid rows.
func (f fixture) page(shard int, p Page, want PageResult) {
	f.t.Helper()
	s := testenv.Must(task.DecodeShard(f.chunks[shard].Payload))
	p.Rows, p.Counts, p.BytesRead = []byte("rows"), &record.Counts{Grids: 2, Invalid: 2}, 50
	if p.Closing != nil {
		p.BytesRead = 100
	}
	if got := testenv.Must(f.CommitPage(f.ctx, &s, p)); got != want {
		f.t.Fatalf("page %d of shard %d is %s, want %s", p.Number, shard, got, want)
	}
}

func (f fixture) expectShared(committed, rows int, bytes int64) {
	f.t.Helper()
	if b := f.now(); b.Damage != "" || b.Committed != committed || b.Total != rows || b.Done != rows || b.BytesDone != bytes {
		f.t.Fatalf("the batch is %+v, want %d shards, %d rows and %d bytes", b, committed, rows, bytes)
	}
}

func TestEachPageIsCommittedOnce(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(0, Page{Number: 1}, PagesLost)
		f.page(0, Page{}, PageStored)
		f.page(0, Page{}, PageKnown)
		f.expectShared(0, 2, 50)
		closing := task.Closing{Pages: 2, Rows: 4, Lines: 9, Continues: true}
		f.page(0, Page{Number: 1, Closing: &closing}, PageStored)
		f.page(0, Page{Number: 2}, ShardClosed)
		f.expectShared(1, 4, 100)
		if got := testenv.Must(f.Closings(f.ctx, f.ref, 0, 3)); !slices.Equal(got, []task.Closing{closing}) {
			t.Errorf("the closings are %v", got)
		}
		if listed := f.conn.Exists(f.ctx, "snakeq:v1:batches", "snakeq:v1:unfinished").Val(); listed > 0 {
			t.Error("a shared batch is in the first release's sets")
		}
	})
}

func TestARangeThatTakesTheRestMakesTheLaterOnesVoid(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(1, Page{Closing: &task.Closing{Pages: 1, Rows: 2}}, PageStored)
		f.page(2, Page{}, PageStored)
		f.page(0, Page{TakesRest: true}, PageStored)
		f.expectShared(2, 2, 250)
		f.page(2, Page{Number: 1}, ShardClosed)
		if open := testenv.Must(f.admitFirst(4)); len(open) != 1 {
			t.Errorf("%d shards are open, after the last was admitted late", len(open))
		}
		f.page(0, Page{Number: 1, TakesRest: true, Closing: &task.Closing{Pages: 2, Rows: 4}}, PageStored)
		f.expectShared(4, 4, 400)
		if got := testenv.Must(f.InvalidPages(f.ctx, f.ref, 9)); !slices.Equal(got, []PageID{{0, 0}, {0, 1}}) {
			t.Errorf("the pages with invalid rows are %v", got)
		}
	})
}

func TestNoRangeOfAChangedFileCommitsUntilARetry(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.MarkChanged(f.ctx, &task.Shard{Batch: "b", Generation: "gen", Last: 33}))
		f.page(0, Page{}, PageStored)

		witness := testenv.Must(task.DecodeShard(f.chunks[1].Payload))
		testenv.Check(t, f.MarkChanged(f.ctx, &witness))
		testenv.Must(f.Fail(f.ctx, f.ref, OpenChunk{Number: 1}, errors.New("it changed")))
		f.page(0, Page{Number: 1}, FileChanged)
		f.page(2, Page{}, FileChanged)
		f.expectShared(0, 2, 50)

		testenv.Check(t, f.Revive(f.ctx, f.now(), OpenChunk{Number: 1}))
		f.page(0, Page{Number: 1}, PageStored)
	})
}

func TestATornPageIsSeenAndMended(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(0, Page{}, PageStored)
		before := f.conn.HGetAll(f.ctx, f.ref.meta()).Val()
		f.page(0, Page{Number: 1}, PageStored)
		f.conn.HSet(f.ctx, f.ref.meta(), before)
		f.page(1, Page{}, PageStored)
		if b := f.now(); b.State != Failed {
			t.Fatalf("the batch is %+v", b)
		}
		testenv.Check(t, f.Repair(f.ctx, f.now()))
		f.expectShared(0, 6, 100)
	})
}

func TestATaskMayParkBeforeTheLedgerHasNotedIt(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		first := func() OpenChunk { return testenv.Must(f.OpenChunks(f.ctx, f.ref))[0] }
		stale := first()
		testenv.Check(t, f.Park(f.ctx, f.ref, OpenChunk{Attempt: 1}))
		testenv.Must(f.Move(f.ctx, f.now(), stale, OwnQueue))
		if got := first(); got.Place != Parked || got.Attempt != 1 {
			t.Errorf("the shard is %+v", got)
		}
		testenv.Check(t, f.HandBack(f.ctx, f.ref, first()))
		if got := f.now().Task(first()); got != (queue.Task{Queue: "snakeq-shared-low", ID: "b:gen:0:2"}) {
			t.Errorf("its task is %+v", got)
		}
	})
}
