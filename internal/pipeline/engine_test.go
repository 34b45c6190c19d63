package pipeline

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestAnOfferTellsCachedGridsAsALookupDoes(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, s testenv.Store) {
		shared := &cache.Redis{Conn: s.Conn, HasRoom: func(context.Context, int64) (bool, error) { return true, nil }}
		engine, source, known := NewEngine(s.Logger), seeded.New(1), map[grid.Hash]bool{}
		var bfs oracle.BFS
		answer := func(old []grid.Grid, fresh int, paths, offers bool) []grid.Grid {
			t.Helper()
			job := Job{Grids: slices.Clone(old), Cache: shared, Paths: paths}
			for range fresh {
				job.Grids = append(job.Grids, source.Random(12, 12, 0.2))
			}
			if shared.PrefersOffer(1000) != offers {
				t.Fatalf("it expects misses: %v", !offers)
			}
			testenv.Check(t, engine.Answer(s.Ctx, &job))
			for i, g := range job.Grids {
				if a := job.Answers[i]; a.Hash != g.Hash() || a.Moves != bfs.Moves(oracle.Unpack(g)) || a.Cached != known[a.Hash] {
					t.Fatalf("answer %d is %+v", i, a)
				}
				known[g.Hash()] = true
			}
			return job.Grids
		}
		first := answer(nil, 1000, true, false)
		second := answer(first[:70], 1000, false, true)
		answer(second, 0, false, true)
		answer(first, 0, true, false) // the offer has not cost them their routes
		if n := testenv.Must(shared.Count(s.Ctx)); n != 2000 {
			t.Errorf("%d entries", n)
		}
	})
}

func TestLargeGridsWaitForEachOther(t *testing.T) {
	l := newLargeGrids()
	release := testenv.Must(l.Hold(t.Context(), maxLargeBytes+1))
	testenv.Must(l.Hold(t.Context(), largeBytes))() // a small one never waits
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := l.Hold(brief, largeBytes+1); err == nil {
		t.Error("a large grid was let in beside the largest")
	}
	release()
	testenv.Must(l.Hold(t.Context(), largeBytes+1))()
}
