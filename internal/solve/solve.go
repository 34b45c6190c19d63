// Package solve turns grids into answers, through a cache and within bounds on
// cores and memory.
package solve

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// An Engine is shared by all that one process solves. It is safe for concurrent use.
type Engine struct {
	*largeGrids
	log                   *slog.Logger
	solvers               chan *solver.Solver // one per core, which bounds their memory
	warnFailure, warnFull sync.Once
}

// NewEngine returns an engine that logs the first of each kind of trouble with a cache.
func NewEngine(log *slog.Logger) *Engine {
	e := &Engine{largeGrids: newLargeGrids(), log: log, solvers: make(chan *solver.Solver, runtime.GOMAXPROCS(0))}
	for range cap(e.solvers) {
		e.solvers <- new(solver.Solver)
	}
	return e
}

// A Job is some grids to answer. It may be used again, and then reuses its memory.
type Job struct {
	Grids []grid.Grid
	Paths bool
	Cache cache.Cache

	// Answer sets the rest.
	Answers []task.Answer // one for each grid
	// CacheFailed and CacheFull count the grids that the cache failed for, or had no room for.
	CacheFailed, CacheFull int
}

// Answer finds the job's answers in its cache, and solves and caches the others.
func (e *Engine) Answer(ctx context.Context, job *Job) error {
	job.Answers = job.Answers[:0]
	for _, g := range job.Grids {
		job.Answers = append(job.Answers, task.Answer{Hash: g.Hash(), Rows: g.Rows(), Cols: g.Cols()})
	}
	readErr := job.Cache.Lookup(ctx, job.Answers, job.Paths)
	solved, err := e.solve(ctx, job)
	if err != nil {
		return err
	}
	writeErr := job.Cache.Remember(ctx, job.Answers)

	job.CacheFailed, job.CacheFull = 0, 0
	if errors.Is(writeErr, cache.ErrFull) {
		job.CacheFull, writeErr = solved, nil
		e.warnFull.Do(func() {
			e.log.Warn(`the cache has stopped growing, at half of Redis's memory limit: raise its maxmemory, or run "snakeq cache clear"`)
		})
	}
	if err := errors.Join(readErr, writeErr); err != nil && ctx.Err() == nil {
		job.CacheFailed = solved
		e.warnFailure.Do(func() { e.log.Warn("the cache fails; grids are solved without it", "error", err) })
	}
	return ctx.Err()
}

// solve returns how many grids were not cached.
func (e *Engine) solve(ctx context.Context, job *Job) (solved int, _ error) {
	var s *solver.Solver
	select {
	case s = <-e.solvers:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	// A Solver's buffers cannot be trusted after a panic, and are too large to keep after a large grid.
	keep := false
	defer func() {
		if !keep {
			s = new(solver.Solver)
		}
		e.solvers <- s
	}()
	largest := 0
	for i, g := range job.Grids {
		a := &job.Answers[i]
		switch {
		case a.Cached:
			continue
		case job.Paths:
			a.Result = s.Route(g)
		default:
			a.Result = s.Solve(g)
		}
		solved++
		largest = max(largest, len(g.PBM()))
	}
	keep = !IsLarge(largest)
	return solved, nil
}
