package worker

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/disk"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

// A shardFixture is a worker that is handed the one shard of a batch, which has several pages.
type shardFixture struct {
	*worker
	testenv.Store
	data  *testenv.Dataset
	ref   ledger.Ref
	shard task.Shard
}

func withShard(t *testing.T, test func(t *testing.T, f shardFixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		f := shardFixture{Store: s, data: testenv.NewDataset(t, "g.jsonl", 1000, 8, 1), ref: ledger.Ref{Name: "b", Generation: "gen"}}
		all := testenv.Must(fleet.Open(s.Ctx, s.Conn))
		l := all.Ledger
		in := stores.New(stores.Options{})
		root := new(testenv.Must(in.DataRoot(filepath.Dir(f.data.Path))))
		part := testenv.Must(input.Open(s.Ctx, in, []string{f.data.Path}, input.Options{})).Files()[0]
		f.worker = &worker{conn: s.Conn, ledger: l, fleet: all, cache: cache.None{}, engine: pipeline.NewEngine(s.Logger), root: root, running: s.Ctx}
		f.pool = queue.New(s.Conn).NewPool(queue.PoolOptions{})
		plan := pipeline.Plan{
			Mode: pipeline.OnFleet, KeepWhole: true, Files: []task.File{{Part: part, Path: "g.jsonl"}},
			Template: task.Shard{Batch: "b", Generation: "gen", PageBytes: 4000},
		}
		for shard, err := range plan.Shards(s.Ctx) {
			f.shard = testenv.Must(shard, err)
		}
		b := testenv.Must(l.Create(s.Ctx, f.ref, ledger.Params{Kind: task.KindShared, Priority: "low"}, "me"))
		testenv.Check(t, l.Admit(s.Ctx, b, []task.Packed{f.shard.Pack()}))
		testenv.Check(t, l.Seal(s.Ctx, f.ref, 1))
		test(t, f)
	})
}

// try reads the shard with some options, as another release might, and is stopped after so many pages unless that is 0.
func (f shardFixture) try(opts input.Options, pages int) *ledger.Batch {
	ctx, stop := context.WithCancel(f.Ctx)
	defer stop()
	f.opts.OnChunk = func(Chunk) {
		if pages--; pages == 0 {
			stop()
		}
	}
	// The other options get the digest of the first.
	other := f.shard
	other.Options = opts
	payload := bytes.Replace(other.Pack().Payload, []byte(other.Pack().Digest), []byte(f.shard.Pack().Digest), 1)
	_ = f.claiming(f.doShard)(ctx, queue.Delivery{ID: "b:gen:0:0", Payload: payload}) // the batch shows what became of it
	return testenv.Must(f.ledger.Reread(f.Ctx, f.ref))
}

func TestASecondTryComparesThePagesThatAreStored(t *testing.T) {
	for name, isDrained := range map[string]bool{"stored": false, "drained": true} {
		t.Run(name, func(t *testing.T) {
			withShard(t, func(t *testing.T, f shardFixture) {
				first := f.try(input.Options{}, 2)
				if isDrained {
					testenv.Check(t, f.ledger.Drain(f.Ctx, f.ref, []ledger.PageID{{}, {Page: 1}}, ledger.PageID{Page: 2}))
				}
				b := f.try(input.Options{Invert: true}, 0)
				if b.State != ledger.Failed || b.Done != first.Done || !strings.Contains(b.Problem(), "g.jsonl: this worker reads other rows") {
					t.Errorf("the batch is %+v", b)
				}
				if b = f.try(input.Options{}, 0); b.State != ledger.Done || b.Done != 1000 || first.Done == 0 {
					t.Errorf("after a try that agrees, the batch is %+v", b)
				}
			})
		})
	}
}

type panickingStore struct{ disk.Store }

func (panickingStore) Join(folder storage.Location, _ string) storage.Location { return folder }

func (panickingStore) Open(context.Context, storage.Location, storage.Stamp) (storage.File, error) {
	panic("injected")
}

func TestAPanicInAShardFailsOnlyItsTask(t *testing.T) {
	withShard(t, func(t *testing.T, f shardFixture) {
		root, handle := f.root, f.claiming(f.doShard)
		f.root = &storage.Location{Store: panickingStore{}}
		if err := handle(f.Ctx, queue.Delivery{ID: "b:gen:0:0", Payload: f.shard.Pack().Payload}); !errors.As(err, new(*fault.Panic)) {
			t.Errorf("got %v", err)
		}
		f.root = root
		if b := f.try(input.Options{}, 0); b.State != ledger.Done {
			t.Errorf("the batch is %+v", b)
		}
	})
}

func TestATaskThatHasBeenReleasedOrTakenFindsNothingToDo(t *testing.T) {
	for name, move := range map[string]func(f shardFixture){
		"released": func(f shardFixture) { testenv.Must(f.ledger.Release(f.Ctx, f.ref, ledger.Task{}, ledger.Surplus)) },
		"taken":    func(f shardFixture) { testenv.Must(f.ledger.Take(f.Ctx, f.ref, ledger.Task{})) },
	} {
		t.Run(name, func(t *testing.T) {
			withShard(t, func(t *testing.T, f shardFixture) {
				move(f)
				if b := f.try(input.Options{}, 0); b.State != ledger.Running || b.Done > 0 {
					t.Errorf("the batch is %s, with %d grids done", b.State, b.Done)
				}
			})
		})
	}
}
