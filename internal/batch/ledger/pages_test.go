package ledger

import (
	"errors"
	"slices"
	"testing"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/test/testenv"
)

// withShards gives a shared batch of four ranges of one file, of which three are admitted.
func withShards(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		f := fixture{Ledger: New(s.Conn), t: t, ctx: s.Ctx, ref: Ref{"b", "gen"}}
		for i := range 4 {
			part := input.Part{Stamp: storage.Stamp{Size: 400}, Layout: "lines", Start: int64(100 * i), End: int64(100*i + 100)}
			f.tasks = append(f.tasks, task.Shard{Batch: "b", Generation: "gen", Number: i, Last: 3, Files: []task.File{{Part: part}}}.Pack())
		}
		testenv.Must(f.Create(f.ctx, f.ref, Params{Priority: "low", ShardBytes: 100, Bytes: 400}, "me"))
		f.admitFirst(3)
		test(t, f)
	})
}

// page commits a page of two invalid rows.
func (f fixture) page(shard int, p Commit, want CommitResult) {
	f.t.Helper()
	p.Task, p.Digest, p.Last = shard, f.tasks[shard].Digest, f.tasks[shard].Last
	p.Rows, p.Counts, p.BytesRead = []byte("rows"), &record.Counts{Grids: 2, Invalid: 2}, 50
	if p.Closing != nil {
		p.BytesRead = 100
	}
	if got := testenv.Must(f.Commit(f.ctx, f.ref, p)); got != want {
		f.t.Fatalf("page %d of shard %d is %s, want %s", p.Page, shard, got, want)
	}
}

func (f fixture) expectShared(committed, rows int, bytes int64) {
	f.t.Helper()
	if b := f.now(); b.Damage != "" || b.Closed != committed || b.Total != rows || b.Done != rows || b.BytesDone != bytes {
		f.t.Fatalf("the batch is %+v, want %d shards, %d rows and %d bytes", b, committed, rows, bytes)
	}
}

func TestEachPageIsCommittedOnce(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(0, Commit{Page: 1}, PagesLost)
		f.page(0, Commit{}, Stored)
		f.page(0, Commit{}, PageKnown)
		f.expectShared(0, 2, 50)
		closing := task.Closing{Pages: 2, Rows: 4, Lines: 9, Continues: true}
		f.page(0, Commit{Page: 1, Closing: &closing}, Stored)
		f.page(0, Commit{Page: 2}, TaskClosed)
		f.expectShared(1, 4, 100)
		f.page(1, Commit{}, Stored)
		want := []Extent{{Closing: closing}, {Closing: task.Closing{Pages: 1}, IsOpen: true}}
		if got := testenv.Must(f.Extents(f.ctx, f.ref, 0, 3, true)); !slices.Equal(got, want) {
			t.Errorf("the extents are %v, want %v", got, want)
		}
	})
}

func TestARangeThatTakesTheRestMakesTheLaterOnesVoid(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(1, Commit{Closing: &task.Closing{Pages: 1, Rows: 2}}, Stored)
		f.page(2, Commit{}, Stored)
		f.page(0, Commit{TakesRest: true}, Stored)
		f.expectShared(2, 2, 250)
		f.page(2, Commit{Page: 1}, TaskClosed)
		f.admitFirst(4)
		if open := f.open(); len(open) != 1 {
			t.Errorf("%d shards are open, after the last was admitted late", len(open))
		}
		f.page(0, Commit{Page: 1, TakesRest: true, Closing: &task.Closing{Pages: 2, Rows: 4}}, Stored)
		f.expectShared(4, 4, 400)
		if got := testenv.Must(f.InvalidPages(f.ctx, f.ref, 9)); !slices.Equal(got, []PageID{{0, 0}, {0, 1}}) {
			t.Errorf("the pages with invalid rows are %v", got)
		}
	})
}

func TestATornAdmissionLeavesNoRangeThatShouldBeVoid(t *testing.T) {
	whole := Commit{Closing: &task.Closing{Pages: 1, Rows: 2}}
	t.Run("the ranges were not counted", func(t *testing.T) {
		withShards(t, func(t *testing.T, f fixture) {
			f.conn.HSet(f.ctx, f.ref.Record(), "tasks", 0)
			f.page(1, whole, Stored)
			f.page(0, Commit{TakesRest: true}, Stored)
			testenv.Check(t, f.Repair(f.ctx, f.now()))
			if b := f.now(); b.Closed != 2 || b.Done != 2 {
				t.Errorf("%d tasks are closed and %d grids done, want 2 and 2", b.Closed, b.Done)
			}
		})
	})
	t.Run("a range has only its digest", func(t *testing.T) {
		withShards(t, func(t *testing.T, f fixture) {
			f.page(0, Commit{TakesRest: true}, Stored)
			f.conn.HSet(f.ctx, f.ref.Key("digests"), "3", f.tasks[3].Digest)
			testenv.Check(t, f.Repair(f.ctx, f.now()))
			f.admitFirst(4)
			f.page(3, whole, TaskClosed)
			if b := f.now(); b.Closed != 3 || b.Done != 2 || b.State == Failed {
				t.Errorf("the batch is %s, with %d tasks closed and %d grids done, want 3 and 2", b.State, b.Closed, b.Done)
			}
		})
	})
}

func TestNoRangeOfAChangedFileCommitsUntilARetry(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		testenv.Check(t, f.MarkChanged(f.ctx, f.ref, 33))
		f.page(0, Commit{}, Stored)

		testenv.Check(t, f.MarkChanged(f.ctx, f.ref, 3))
		f.fail(Task{Number: 1}, errors.New("it changed"))
		f.page(0, Commit{Page: 1}, FileChanged)
		f.page(2, Commit{}, FileChanged)
		f.expectShared(0, 2, 50)

		f.release(Task{Number: 1}, Retried)
		f.page(0, Commit{Page: 1}, Stored)
	})
}

func TestATornPageIsSeenAndMended(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(0, Commit{}, Stored)
		before := f.conn.HGetAll(f.ctx, f.ref.Record()).Val()
		f.page(0, Commit{Page: 1}, Stored)
		f.conn.HSet(f.ctx, f.ref.Record(), before)
		f.page(1, Commit{}, Stored)
		if b := f.now(); b.State != Failed {
			t.Fatalf("the batch is %+v", b)
		}
		testenv.Check(t, f.Repair(f.ctx, f.now()))
		f.expectShared(0, 6, 100)
	})
}

func TestOnlyATaskWithoutPagesTakesAnotherSpellingOfItsFiles(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		f.page(0, Commit{}, Stored)
		for _, open := range f.open()[:2] {
			f.fail(open, errors.New("bad luck"))
		}
		for i := range f.tasks {
			s := testenv.Must(task.DecodeShard(f.tasks[i].Payload))
			s.Files[0].Source = "./other"
			f.tasks[i] = s.Pack()
		}
		f.admitFirst(3)
		var sources []string
		for _, open := range f.open() {
			sources = append(sources, testenv.Must(task.DecodeShard(testenv.Must(f.Payload(f.ctx, f.ref, open)))).Files[0].Source)
		}
		if want := []string{"", "./other", ""}; !slices.Equal(sources, want) {
			t.Errorf("the sources are %q, want %q", sources, want)
		}
	})
}

func TestTheDrainedPlaceNeverMovesBack(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture) {
		for _, next := range []PageID{{1, 2}, {1, 1}, {0, 9}} {
			testenv.Check(t, f.Drain(f.ctx, f.ref, nil, next))
		}
		if got := f.now().DrainedTo; got != (PageID{1, 2}) {
			t.Errorf("the reader needs %v", got)
		}
	})
}
