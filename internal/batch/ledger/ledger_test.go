package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/test/testenv"
)

// A fixture is a batch "b" that has admitted three of its four chunks.
type fixture struct {
	*Ledger
	t      *testing.T
	ctx    context.Context
	ref    Ref
	chunks []task.Packed
}

const testTTL = 125 * 24 * time.Hour

func withBatch(t *testing.T, test func(t *testing.T, f fixture)) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		s.Conn.Timings.Silence = time.Hour
		f := fixture{New(s.Conn, queue.New(s.Conn)), t, s.Ctx, Ref{"b", "gen"}, testenv.Chunks("b", "gen", 4, 1)}
		testenv.Must(f.Create(f.ctx, f.ref, Params{Priority: "normal", TTL: testTTL}, "me"))
		testenv.Must(f.admitFirst(3))
		test(t, f)
	})
}

func (f fixture) now() *Batch { return testenv.Must(f.Reread(f.ctx, f.ref)) }

func (f fixture) admitFirst(count int) ([]OpenChunk, error) {
	return f.Admit(f.ctx, f.now(), 0, f.chunks[:count])
}

func (f fixture) commit(c task.Packed) bool {
	answers, rows := testenv.Solve(c)
	counts := NewCounts()
	for i := range answers {
		counts.AddRow(new(record.NewRow(&task.Label{}, &answers[i])))
	}
	return testenv.Must(f.Commit(f.ctx, c.Header, rows, counts))
}

func (f fixture) finish() *Batch {
	testenv.Must(f.admitFirst(4))
	testenv.Check(f.t, f.Seal(f.ctx, f.ref, 4))
	for _, c := range f.chunks {
		f.commit(c)
	}
	return f.now()
}

func (f fixture) expect(state State, chunks, committed int) {
	f.t.Helper()
	b := f.now()
	if b.State != state || b.Chunks != chunks || b.Committed != committed ||
		b.Total != chunks*testenv.GridsPerChunk || b.Done != committed*testenv.GridsPerChunk {
		f.t.Fatalf("the batch is %+v, want %s with %d of %d chunks", b, state, committed, chunks)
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
		if b := f.now(); b.Backlog != int64(3*len(f.chunks[0].Data)) || b.Owed != int64(3*f.chunks[0].RowsSize) {
			t.Errorf("the backlog is %d, and %d are owed", b.Backlog, b.Owed)
		}
		for _, c := range f.chunks[:3] {
			if !f.commit(c) || f.commit(c) {
				t.Errorf("chunk %d was not committed exactly once", c.Number)
			}
		}
		testenv.Check(t, f.Leave(f.ctx, f.ref, "me", 3))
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
		if ttl := f.conn.TTL(f.ctx, f.ref.key("rows")).Val(); ttl.Round(time.Hour) != testTTL || b.Finished.IsZero() || b.Backlog+b.Owed != 0 {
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
			_, err := f.Admit(f.ctx, f.now(), 0, chunks)
			return err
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

		testenv.Check(t, f.Cancel(f.ctx, f.now()))
		if err := admit(f.chunks); !errors.Is(err, ErrCancelled) || f.commit(f.chunks[0]) || len(f.conn.Keys(f.ctx, "*:chunk:*").Val()) > 0 {
			t.Errorf("a cancelled batch took more, or kept its grids: %v", err)
		}
	})
}

func TestFailCopyAndRevive(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		chunk := func() OpenChunk { return testenv.Must(f.OpenChunks(f.ctx, f.ref))[1] }
		stale := chunk()
		testenv.Must(f.Copy(f.ctx, f.now(), stale))
		if got := f.now().Task(chunk()); got != (queue.Task{Queue: "snakeq-high", ID: "b:gen:1:1"}) || chunk().Stalls != 1 {
			t.Errorf("the copy is %+v of %+v", got, chunk())
		}
		if testenv.Must(f.Fail(f.ctx, f.ref, stale, errors.New("old news"))) || !testenv.Must(f.Fail(f.ctx, f.ref, chunk(), errors.New("bad luck"))) {
			t.Error("only the current task of a chunk may fail it")
		}
		if b := f.now(); b.State != Failed || b.Problem() != "chunk 1: bad luck" {
			t.Errorf("the batch is %+v", b)
		}
		testenv.Check(t, f.Revive(f.ctx, f.now(), chunk()))
		f.expect(Submitting, 3, 0)
	})
}

func TestAResumeRestoresDataThatIsGone(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		f.conn.Del(f.ctx, f.ref.data(1))
		f.commit(f.chunks[0])
		open := testenv.Must(f.admitFirst(3))
		if data := testenv.Must(f.Data(f.ctx, f.chunks[1].Header, new([]byte))); len(open) != 2 || !slices.Equal(data, f.chunks[1].Data) {
			t.Errorf("%d chunks are open, and the data is %q", len(open), data)
		}
	})
}

func TestEveryTearIsSeenAndMended(t *testing.T) {
	for name, tear := range map[string]func(f fixture){
		"neither open nor committed": func(f fixture) { f.conn.HDel(f.ctx, f.ref.key("open"), "2") },
		"rows but no counters": func(f fixture) {
			_, rows := testenv.Solve(f.chunks[2])
			f.conn.HDel(f.ctx, f.ref.key("open"), "2")
			f.conn.HSet(f.ctx, f.ref.key("rows"), "2", rows)
		},
		"counted twice":     func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.meta(), "committed", 1) },
		"half counted":      func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.meta(), "done", 3) },
		"admitted twice":    func(f fixture) { f.conn.HIncrBy(f.ctx, f.ref.meta(), "chunks", 1) },
		"half admitted":     func(f fixture) { f.conn.HSet(f.ctx, f.ref.key("digests"), "3", f.chunks[3].Digest+" 9") },
		"a digest is gone":  func(f fixture) { f.conn.HDel(f.ctx, f.ref.key("digests"), "1") },
		"all open are gone": func(f fixture) { f.conn.Del(f.ctx, f.ref.key("open")) },
	} {
		t.Run(name, func(t *testing.T) {
			withBatch(t, func(t *testing.T, f fixture) {
				f.commit(f.chunks[0])
				f.commit(f.chunks[1])
				_, rows := testenv.Solve(f.chunks[0])
				testenv.Check(t, f.Drain(f.ctx, f.ref, 0, testenv.Must(countStored(rows))))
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
				for _, c := range f.chunks {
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
		f.conn.HSet(f.ctx, Ref{Name: "later"}.meta(), "version", 99)
		f.conn.Set(f.ctx, Ref{Name: "overwritten"}.meta(), "x", 0)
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

func TestLocate(t *testing.T) {
	withBatch(t, func(t *testing.T, f fixture) {
		for row, want := range map[int]int{0: 0, 2: 0, 3: 1, 8: 2, 99: 2} {
			if chunk, first, err := f.Locate(f.ctx, f.now(), row); err != nil || chunk != want || first != want*testenv.GridsPerChunk {
				t.Errorf("row %d is in chunk %d, which begins at %d (%v)", row, chunk, first, err)
			}
		}
	})
}
