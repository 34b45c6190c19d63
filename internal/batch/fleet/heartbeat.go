package fleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// Join announces a worker that takes files, and gives the batches the tasks for its slots. Else it would
// begin with a task of each batch, whatever their priorities. The heartbeat meets any error.
func (f *Fleet) Join(ctx context.Context, me Worker) {
	ctx, cancel := context.WithTimeout(ctx, f.conn.Timings.Grace)
	defer cancel()
	if _, err := f.announce(ctx, me); err == nil {
		_ = newSweeper(f).sweep(ctx)
	}
}

// Heartbeat announces a worker until ctx ends, and starts a sweep on each beat while
// it is the one to sweep. describe returns the worker as it is now.
func (f *Fleet) Heartbeat(ctx context.Context, describe func() Worker) {
	// Sweeps run apart, so that a long one delays no beat.
	beats := make(chan struct{}, 1)
	var sweeping sync.WaitGroup
	sweeping.Go(func() { newSweeper(f).run(ctx, beats) })

	trouble := complaint{log: f.conn.Log, message: "this worker cannot do its work"}
	for ctx.Err() == nil {
		sweeps, err := f.beat(ctx, describe())
		if ctx.Err() == nil && !f.conn.Observe(err) {
			trouble.report(err)
		}
		if sweeps && len(beats) == 0 {
			beats <- struct{}{}
		}
		_ = timing.Sleep(ctx, f.conn.Timings.Beat) // the loop checks ctx
	}

	close(beats)
	sweeping.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = f.leave(leaving, describe().ID) // if this fails, the entry lapses
}

func (f *Fleet) beat(ctx context.Context, me Worker) (sweeps bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, f.conn.Timings.Grace)
	defer cancel()
	sweeps, err := f.announce(ctx, me)
	if err != nil {
		return false, err
	}
	memory, err := f.conn.Memory(ctx) // a limit may be set at any time
	if err != nil {
		return sweeps, err
	}
	if memory.Limit > 0 || memory.Hidden {
		if err := f.conn.ProbeWrite(ctx); redisconn.IsFull(err) {
			return sweeps, err
		}
	}
	return sweeps, memory.Unsafe()
}

// A complaint logs an error that a loop keeps meeting: once, and again if it changes or lasts.
type complaint struct {
	log     *slog.Logger
	message string
	last    string
	repeats *rate.Sometimes // of that last one
}

const complainAgainAfter = 10 * time.Minute

func (c *complaint) report(err error) {
	if err == nil {
		return
	}
	if err.Error() != c.last {
		c.last, c.repeats = err.Error(), &rate.Sometimes{Interval: complainAgainAfter}
	}
	c.repeats.Do(func() { c.log.Warn(c.message, "error", err) })
}
