package worker

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// A handler turns a task into committed rows. asynq reuses a task's slot while
// its handler may still run, so buffers are borrowed here, never kept by slot.
type handler struct {
	store   *store.Store
	opts    Options
	solvers chan *solver.Solver // one per core, which bounds their memory
	scratch sync.Pool
	running sync.RWMutex // held for reading by each call

	mu    sync.Mutex
	tasks map[string]int // calls in progress, by task ID
	grids int
}

type scratch struct {
	data    []byte
	chunk   task.Chunk
	answers []task.Answer
	cache   store.CacheBuffer
	rows    []byte
}

func newHandler(st *store.Store, opts Options) *handler {
	h := &handler{store: st, opts: opts, solvers: make(chan *solver.Solver, runtime.GOMAXPROCS(0)), tasks: map[string]int{}}
	h.scratch.New = func() any { return new(scratch) }
	for range cap(h.solvers) {
		h.solvers <- new(solver.Solver)
	}
	return h
}

// ProcessTask implements asynq.Handler.
func (h *handler) ProcessTask(ctx context.Context, t *asynq.Task) error {
	id, _ := asynq.GetTaskID(ctx)
	defer h.claim(id)()
	s := h.scratch.Get().(*scratch)
	defer h.scratch.Put(s)

	err := h.process(ctx, s, t.Payload())
	if err != nil && ctx.Err() == nil {
		h.store.Log().Error("task failed", "task", id, "error", err)
	}
	return err
}

// load reads a task's chunk into s. It returns false if there is nothing left to do.
func (h *handler) load(ctx context.Context, s *scratch, payload []byte) (bool, error) {
	header, err := task.DecodeHeader(payload)
	if err != nil {
		return false, err
	}
	var data []byte
	err = h.store.Persist(ctx, func() (err error) {
		data, err = h.store.Data(ctx, header, &s.data)
		return err
	})
	if err != nil || data == nil {
		return false, err
	}
	return true, s.chunk.Decode(data)
}

func (h *handler) process(ctx context.Context, s *scratch, payload []byte) error {
	start, c, log := time.Now(), &s.chunk, h.store.Log()
	if open, err := h.load(ctx, s, payload); err != nil || !open {
		return err
	}
	s.answers = s.answers[:0]
	for _, g := range c.Grids {
		s.answers = append(s.answers, task.Answer{Hash: g.Hash(), Rows: g.Rows(), Cols: g.Cols()})
	}
	// The cache is best effort: without it, every grid is solved.
	if err := h.store.Lookup(ctx, &s.cache, s.answers, c.Paths); err != nil {
		log.Debug("cannot read the cache", "error", err)
	}
	if err := h.solve(ctx, c.Grids, s.answers, c.Paths); err != nil {
		return err
	}
	if err := h.store.Remember(ctx, &s.cache, s.answers, h.opts.CacheTTL); err != nil {
		log.Debug("cannot write the cache", "error", err)
	}

	s.rows = c.AppendRows(s.rows[:0], s.answers)
	tally, first := store.Count(c.Header, s.answers), false
	err := h.store.Persist(ctx, func() (err error) {
		first, err = h.store.Commit(ctx, c.Header, s.rows, tally)
		return err
	})
	if first {
		log.Debug("chunk committed", "batch", c.Batch, "chunk", c.Number, "grids", c.Count, "cached", tally.Cached)
		h.report(c.Count, tally, time.Since(start))
	}
	return err
}

func (h *handler) solve(ctx context.Context, grids []grid.Grid, answers []task.Answer, paths bool) error {
	var s *solver.Solver
	select {
	case s = <-h.solvers:
	case <-ctx.Done():
		return ctx.Err()
	}
	// After a panic a Solver's buffers cannot be trusted, so a fresh one takes its place.
	sound := false
	defer func() {
		if !sound {
			s = new(solver.Solver)
		}
		h.solvers <- s
	}()
	for i, g := range grids {
		switch a := &answers[i]; {
		case a.Cached:
		case paths:
			a.Result = s.Route(g)
		default:
			a.Result = s.Solve(g)
		}
	}
	sound = true
	return nil
}

func (h *handler) report(grids int, t store.Tally, took time.Duration) {
	h.mu.Lock()
	h.grids += grids
	h.mu.Unlock()
	if h.opts.OnChunk != nil {
		c := Chunk{Outcomes: map[solver.Outcome]int{}, Cached: t.Cached, Invalid: t.Invalid, Duration: took}
		for i, n := range t.Outcomes {
			c.Outcomes[task.Outcomes[i]] = n
		}
		h.opts.OnChunk(c)
	}
}

// claim lists a task in the heartbeat until release is called. A claimed task
// is never copied, however slow it is.
func (h *handler) claim(id string) (release func()) {
	h.running.RLock()
	change := func(step int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.tasks[id] += step; h.tasks[id] == 0 {
			delete(h.tasks, id)
		}
	}
	change(+1)
	return func() {
		change(-1)
		h.running.RUnlock()
	}
}

func (h *handler) snapshot() (tasks []string, grids int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.tasks)), h.grids
}

// wait waits for the calls in progress, which asynq's Shutdown does not.
func (h *handler) wait() {
	h.running.Lock()
	defer h.running.Unlock()
}
