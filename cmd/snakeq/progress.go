package main

import (
	"cmp"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/enqueue"
)

// showProgress draws a bar on a terminal, if the work lasts. measure returns
// the grids done and their likely total, which is -1 if unknown.
func (c *console) showProgress(what string, measure func() (done, total int)) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return
	}
	go func() {
		for time.Sleep(400 * time.Millisecond); c.draw(what, measure); {
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

func (c *console) draw(what string, measure func() (done, total int)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return false
	}
	done, total := measure()
	if c.isDrawn = true; done == 0 && c.bar == nil {
		fmt.Fprintf(os.Stderr, "\r%s: %s\x1b[K", what, cmp.Or(c.stage, "no grid is done yet"))
		return true
	}
	if total >= 0 {
		total = max(total, done+1) // a bar that has been full draws no more
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(what),
			progressbar.OptionSetWidth(16), progressbar.OptionShowCount(), progressbar.OptionShowIts(),
			progressbar.OptionSetItsString("grids"), progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))
	} else if total >= 0 && c.bar.GetMax() != total {
		c.bar.ChangeMax(total)
	}
	_ = c.bar.Set(done) // a bar is not worth an error
	return true
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.bar, c.isDrawn, c.ended = nil, false, true
}

// followStatus returns a function that shows a batch's status as progress.
func (c *console) followStatus(what string) func(enqueue.Status) {
	var done, total atomic.Int64
	c.showProgress(what, func() (int, int) { return int(done.Load()), cmp.Or(int(total.Load()), -1) })
	return func(s enqueue.Status) {
		c.noteStage(s)
		done.Store(int64(s.Done))
		total.Store(int64(likelyTotal(s)))
	}
}

// noteStage says what becomes of a batch that has no grid done yet.
func (c *console) noteStage(s enqueue.Status) {
	if s.Done > 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case s.Waiting != "":
		c.stage = "waiting: " + string(s.Waiting)
	case s.Behind != "":
		c.stage = "waiting behind a batch of higher priority"
	case s.BytesRead > 0:
		c.stage = report.Progress(&s) + " read"
	case s.Batch != "":
		c.stage = "queued; no grid is done yet"
	}
}

// likelyTotal returns how many grids a batch is going to have, or -1.
func likelyTotal(s enqueue.Status) int {
	if s.Bytes > 0 {
		return estimate(int64(s.Done), float64(s.BytesDone)/float64(s.Bytes))
	}
	return s.Total
}

// estimate scales the grids read so far by the share of the input that they came from.
func estimate(grids int64, share float64) int {
	if share < 0 || grids == 0 {
		return -1
	}
	return int(float64(grids) / max(share, 1e-6))
}
