package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a batch "b" that has admitted three of its four tasks.
type fixture struct {
	*Ledger
	t     *testing.T
	ctx   context.Context
	ref   Ref
	tasks []task.Packed
}

const testTTL = 125 * 24 * time.Hour

func withBatch(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Silence = time.Hour
		f := fixture{Ledger: New(s.Conn), t: t, ctx: s.Ctx, ref: Ref{"b", "gen"}, tasks: testenv.Chunks("b", "gen", 4, 1)}
		testenv.Must(f.Create(f.ctx, f.ref, Params{Priority: "normal", TTL: testTTL, Window: 2}, "me"))
		f.admitFirst(3)
		test(t, f)
	})
}

func (f fixture) now() *Batch { return testenv.Must(f.Reread(f.ctx, f.ref)) }

func (f fixture) open() []Task { return testenv.Must(f.OpenTasks(f.ctx, f.ref)) }

func (f fixture) admitFirst(count int) { testenv.Check(f.t, f.Admit(f.ctx, f.now(), f.tasks[:count])) }

// commit reports whether it has stored the task's rows.
func (f fixture) commit(c task.Packed) bool {
	answers, rows := testenv.Solve(c)
	counts := NewCounts()
	for i := range answers {
		counts.AddRow(new(record.NewRow(&task.Label{}, &answers[i])))
	}
	commit := Commit{Task: c.Number, Digest: c.Digest, Rows: rows, Counts: counts, Closing: &task.Closing{Pages: 1, Rows: c.Count}}
	return testenv.Must(f.Commit(f.ctx, Ref{c.Batch, c.Generation}, commit)) == Stored
}

func (f fixture) finish() *Batch {
	f.admitFirst(4)
	testenv.Check(f.t, f.Seal(f.ctx, f.ref, 4))
	for _, c := range f.tasks {
		f.commit(c)
	}
	return f.now()
}

func (f fixture) expect(state State, tasks, closed int) {
	f.t.Helper()
	b := f.now()
	if b.State != state || b.Tasks != tasks || b.Closed != closed {
		f.t.Fatalf("the batch is %s with %d of %d tasks (%s), want %s with %d of %d", b.State, b.Closed, b.Tasks, b.Problem(), state, closed, tasks)
	}
	if b.Total != tasks*testenv.GridsPerChunk || b.Done != closed*testenv.GridsPerChunk {
		f.t.Fatalf("%d of %d grids are done", b.Done, b.Total)
	}
}

func (f fixture) expiring() (keys []string) {
	for _, key := range f.conn.Keys(f.ctx, "snakeq:*").Val() {
		if f.conn.TTL(f.ctx, key).Val() > 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestTheLifeOfABatch(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.expect(Submitting, 3, 0)
		if b := f.now(); b.Backlog != int64(3*len(f.tasks[0].Data)) || b.Owed != int64(3*f.tasks[0].RowsSize) {
			t.Errorf("the backlog is %d, and %d are owed", b.Backlog, b.Owed)
		}
		for _, c := range f.tasks[:3] {
			if !f.commit(c) || f.commit(c) {
				t.Errorf("task %d was not committed exactly once", c.Number)
			}
		}
		testenv.Check(t, f.Leave(f.ctx, f.ref, "me"))
		f.expect(Interrupted, 3, 3)
		if keys := f.expiring(); len(keys) > 0 || f.now().Abandoned() {
			t.Errorf("an unfinished batch could be lost: %v", keys)
		}
		later := f.now()
		later.Now = later.Now.Add(testTTL + time.Minute)
		if !later.Abandoned() {
			t.Error("an interrupted batch is kept past its time")
		}

		b := f.finish()
		f.expect(Done, 4, 4)
		if ttl := f.conn.TTL(f.ctx, f.ref.Key("rows")).Val(); ttl.Round(time.Hour) != testTTL || b.Finished.IsZero() || b.Backlog+b.Owed != 0 {
			t.Errorf("the batch is %+v, and its rows expire in %v", b, ttl)
		}
		if left := testenv.Must(f.Unfinished(f.ctx)); len(left) > 0 {
			t.Error("it is still listed as unfinished")
		}
		testenv.Check(t, f.Remove(f.ctx, b))
		if left := f.conn.Keys(f.ctx, "snakeq:*").Val(); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestRefusals(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		other := testenv.Chunks("b", "gen", 6, 2)
		admit := func(chunks []task.Packed) error {
			return f.Admit(f.ctx, f.now(), chunks)
		}
		for name, c := range map[string]struct{ got, want error }{
			"other grids":        {admit(other[:4]), ErrMismatch},
			"a gap":              {admit(other[5:]), ErrLostWrite},
			"a seal too early":   {f.Seal(f.ctx, f.ref, 2), ErrMismatch},
			"a seal too late":    {f.Seal(f.ctx, f.ref, 4), ErrLostWrite},
			"another generation": {f.Seal(f.ctx, Ref{"b", "old"}, 3), ErrUnknown},
		} {
			if !errors.Is(c.got, c.want) {
				t.Errorf("%s gave %v, want %v", name, c.got, c.want)
			}
		}
		if f.commit(other[0]) || f.commit(testenv.Chunks("b", "old", 1, 1)[0]) {
			t.Error("the rows of other grids, or of another generation, were taken")
		}
		f.expect(Submitting, 3, 0)

		testenv.Check(t, f.Cancel(f.ctx, f.ref))
		if err := admit(f.tasks); !errors.Is(err, ErrCancelled) || f.commit(f.tasks[0]) || len(f.conn.Keys(f.ctx, "*:input:*").Val()) > 0 {
			t.Errorf("a cancelled batch took more, or kept its grids: %v", err)
		}
	})
}

func TestAResumeRestoresInputThatIsGone(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.conn.Del(f.ctx, f.ref.input(1))
		f.commit(f.tasks[0])
		f.admitFirst(3)
		f.expect(Submitting, 3, 1)
		if got := testenv.Must(f.Input(f.ctx, f.ref, 1, 1000, new([]byte))); !slices.Equal(got, f.tasks[1].Data) {
			t.Errorf("the input is %q", got)
		}
	})
}

func TestEveryTearIsSeenAndMended(t *testing.T) {
	for name, tear := range map[string]func(f fixture){
		"neither open nor closed": func(f fixture) { f.conn.HDel(f.ctx, f.ref.Key("open"), "2") },
		"rows but no counters": func(f fixture) {
			before := f.conn.HGetAll(f.ctx, f.ref.Record()).Val()
			f.commit(f.tasks[2])
			f.conn.HSet(f.ctx, f.ref.Record(), before)
		},
		"counted twice":     func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.Record(), "closed", 1) },
		"half counted":      func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.Record(), "done", 3) },
		"admitted twice":    func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.Record(), "tasks", 1) },
		"half admitted":     func(f fixture) { f.conn.HSet(f.ctx, f.ref.Key("digests"), "3", f.tasks[3].Digest) },
		"a digest is gone":  func(f fixture) { f.conn.HDel(f.ctx, f.ref.Key("digests"), "1") },
		"all open are gone": func(f fixture) { f.conn.Del(f.ctx, f.ref.Key("open")) },
	} {
		t.Run(name, func(t *testing.T) {
			withBatch(t, func(t *testing.T, f fixture) {
				f.commit(f.tasks[0])
				f.commit(f.tasks[1])
				testenv.Check(t, f.Drain(f.ctx, f.ref, []PageID{{}}, PageID{Task: 1}))
				tear(f)
				if b := f.now(); b.State != Failed || !strings.Contains(b.Problem(), "disagrees with itself") {
					t.Fatalf("the batch is %+v", b)
				}
				testenv.Check(t, f.Repair(f.ctx, f.now()))
				if b := f.now(); b.Damage != "" {
					t.Fatalf("after a repair, the batch is %+v", b)
				}
				b := f.finish()
				f.expect(Done, 4, 4)
				want := map[string]int{}
				for _, c := range f.tasks {
					answers, _ := testenv.Solve(c)
					for _, a := range answers {
						want[string(a.Outcome)]++
					}
				}
				got := map[string]int{}
				for outcome, n := range b.Outcomes {
					if n > 0 {
						got[string(outcome)] = n
					}
				}
				if !maps.Equal(got, want) {
					t.Errorf("the outcomes are %v, want %v", got, want)
				}
			})
		})
	}
}

func TestUnreadableBatchesAreListedAndRemovable(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		for _, name := range []string{"later", "overwritten"} {
			testenv.Must(f.Create(f.ctx, Ref{name, "gen"}, Params{}, "me"))
		}
		f.conn.HSet(f.ctx, Ref{Name: "later"}.Record(), "version", 99)
		f.conn.Set(f.ctx, Ref{Name: "overwritten"}.Record(), "x", 0)
		states := map[string]State{}
		for _, b := range testenv.Must(f.Unfinished(f.ctx)) {
			states[b.Name] = b.State
		}
		if !maps.Equal(states, map[string]State{"b": Submitting, "later": Unreadable, "overwritten": Unreadable}) {
			t.Errorf("the states are %v", states)
		}
		for _, name := range []string{"later", "overwritten"} {
			if _, err := f.Batch(f.ctx, name); !errors.Is(err, ErrUnreadable) {
				t.Errorf("reading %s gave %v", name, err)
			}
			testenv.Check(t, f.RemoveUnreadable(f.ctx, name))
		}
		if left := testenv.Must(f.Batches(f.ctx)); len(left) != 1 {
			t.Errorf("%d batches are left", len(left))
		}
	})
}

func TestExpiredBatchesLeaveTheSetWithoutAListing(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		const rounds = 100
		for i := range rounds {
			ref := Ref{"nightly", fmt.Sprint("gen", i)}
			testenv.Must(f.Create(f.ctx, ref, Params{}, "me"))
			testenv.Check(t, f.Seal(f.ctx, ref, 0))
			testenv.Must(f.Unfinished(f.ctx)) // as a sweep does
			f.conn.Del(f.ctx, ref.Record())
		}
		if n := f.conn.SCard(f.ctx, allBatches).Val(); n > 10 {
			t.Errorf("%d batches are listed, and one exists", n)
		}
		if left := testenv.Must(f.Batches(f.ctx)); len(left) != 1 {
			t.Errorf("%d batches are left", len(left))
		}
	})
}

func TestTheBatchesOfOneFolderAreListedApart(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		ref, output := Ref{"writer", "gen"}, Output{ID: "id"}
		testenv.Must(f.Create(f.ctx, ref, Params{Output: output}, "me"))
		if got := testenv.Must(f.WritingTo(f.ctx, output)); len(got) != 1 || got[0].Ref != ref {
			t.Errorf("%d batches write there", len(got))
		}
		testenv.Check(t, f.Seal(f.ctx, ref, 0))
		testenv.Must(f.Unfinished(f.ctx))
		if f.conn.Exists(f.ctx, writingPrefix+"id").Val() > 0 {
			t.Error("the folder's set outlives its batch")
		}
	})
}
