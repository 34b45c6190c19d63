package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/report"
)

// showProgress draws a bar on a terminal, if the work lasts. measure returns
// the grids done and their likely total, which is -1 if unknown.
func (c *console) showProgress(what string, measure func() (done, total int)) {
	c.keepDrawing(func() {
		done, total := measure()
		c.drawCount(what, done, total)
	})
}

// followStatus returns a function that shows a job's status as progress.
func (c *console) followStatus(what string) func(enqueue.Status) {
	var latest enqueue.Status
	c.keepDrawing(func() {
		if latest.Batch == "" || latest.Done == 0 && latest.BytesRead == 0 {
			c.drawCount(what, latest.Done, likelyTotal(latest))
		} else {
			c.drawBatch(what, &latest)
		}
	})
	return func(s enqueue.Status) {
		c.noteStage(s)
		c.mu.Lock()
		defer c.mu.Unlock()
		latest = s
	}
}

// keepDrawing calls draw under the lock, until the progress has ended.
func (c *console) keepDrawing(draw func()) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return
	}
	c.mu.Lock()
	endedBefore := c.ended
	c.mu.Unlock()
	goesOn := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.ended != endedBefore {
			return false
		}
		c.isDrawn = true
		draw()
		return true
	}
	go func() {
		for time.Sleep(400 * time.Millisecond); goesOn(); {
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

// drawCount leaves the speed and the time left to the bar, which has neither until a grid is done.
func (c *console) drawCount(what string, done, total int) {
	if done == 0 && c.bar == nil {
		fmt.Fprintf(os.Stderr, "\r%s: %s\x1b[K", what, cmp.Or(c.stage, "no grid is done yet"))
		return
	}
	c.drawBar(done, total, progressbar.OptionSetDescription(what), progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("grids"))
}

// drawBatch takes them from the workers, since the batch may have begun long before the bar.
func (c *console) drawBatch(what string, s *enqueue.Status) {
	const steps = 1000
	share := float64(s.Done) / float64(max(s.Total, 1))
	if s.Shared {
		share = float64(s.BytesRead) / float64(max(s.Bytes, 1))
	}
	c.drawBar(int(share*steps), steps, progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	words := what + ": " + report.Count(s.Done, "grid")
	if s.TimeLeft > 0 {
		words += fmt.Sprintf(", %s/s, %s", report.Number(int(s.Rate)), report.Time(s))
	}
	c.bar.Describe(words)
}

// drawBar heeds the options only the first time.
func (c *console) drawBar(done, total int, options ...progressbar.Option) {
	if total >= 0 {
		total = max(total, done+1) // a bar that has been full draws no more
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(total, append(options, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))...)
	} else if total >= 0 && c.bar.GetMax() != total {
		c.bar.ChangeMax(total)
	}
	_ = c.bar.Set(done) // a bar is not worth an error
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.bar, c.isDrawn = nil, false
	c.ended++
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
