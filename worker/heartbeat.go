package worker

import (
	"context"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/store"
)

// heartbeat announces the worker and its tasks until ctx ends, and starts a sweep
// on each beat while this worker is the one to sweep.
func heartbeat(ctx context.Context, st *store.Store, me store.Worker, h *handler) {
	// Sweeps run apart, since copying a large task must not delay a beat.
	turns := make(chan struct{}, 1)
	var sweeping sync.WaitGroup
	sweeping.Go(func() { newSweeper(st).run(ctx, turns) })
	for ok := true; ok; ok = store.Sleep(ctx, store.WorkerBeat) == nil {
		me.Tasks, me.Grids = h.snapshot()
		beat, cancel := context.WithTimeout(ctx, 3*store.WorkerBeat)
		sweeps, err := st.Announce(beat, me)
		if err == nil {
			_, err = st.Memory(beat) // a limit may be set at any time
		}
		if cancel(); ctx.Err() == nil && !st.Observe(err) && sweeps && len(turns) == 0 {
			turns <- struct{}{}
		}
	}
	close(turns)
	sweeping.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = st.Leave(leaving, me.ID) // if this fails, the entry lapses
}
