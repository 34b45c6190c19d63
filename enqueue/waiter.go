package enqueue

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
)

var holdupMessages = map[fleet.Holdup]string{
	fleet.RedisFull:    `waiting: Redis full; free memory with "snakeq rm BATCH" or "snakeq cache clear", or raise its maxmemory`,
	fleet.QueuePaused:  "waiting: queue paused; resume it on the dashboard, under Queues",
	fleet.NoWorker:     `waiting, but no worker is alive: start one with "snakeq worker"`,
	fleet.NoDataRoot:   `waiting: no worker has a data root; start one with "snakeq worker --data-root FOLDER"`,
	fleet.NoOutputRoot: `waiting: no worker has an output root; start one with "snakeq worker --data-root FOLDER --output-root FOLDER"`,
}

// A waiter paces the polling for one thing: quick at first, then easy on Redis.
// Once a wait has lasted a beat, it says what holds the batch up.
type waiter struct {
	client          *Client
	since, surveyed time.Time
	began           time.Time     // of all its waits, if they may grow longer with the job
	interrupted     time.Time     // since when the batch has read so
	outlook         fleet.Outlook // of the last survey
	said            string
	hasSaidPace     bool
	// isPatient means that nothing waits for this waiter, which can then poll far less often.
	isPatient bool
}

// staysInterrupted reports whether a batch has read so for long enough. An enqueuer that was cut off may be heard again.
func (w *waiter) staysInterrupted(b *ledger.Batch) bool {
	conn := w.client.conn
	switch {
	case b.State != ledger.Interrupted || conn.SinceOutage() < conn.Timings.Silence:
		w.interrupted = time.Time{}
	case w.interrupted.IsZero():
		w.interrupted = time.Now()
	default:
		return time.Since(w.interrupted) > conn.Timings.Grace
	}
	return false
}

// progress starts the wait anew.
func (w *waiter) progress() {
	w.since, w.outlook.Holdup, w.outlook.Behind, w.outlook.Unstored = time.Time{}, "", "", 0
}

func (w *waiter) waited() time.Duration {
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return time.Since(w.since)
}

// pause sleeps a little. needsRoom means that the caller waits for other batches to make room.
func (w *waiter) pause(ctx context.Context, b *ledger.Batch, needsRoom bool) error {
	beat := w.client.conn.Timings.Beat
	isLong := w.waited() > beat || w.isPatient && time.Since(w.began) > beat
	if isLong && time.Since(w.surveyed) > beat {
		w.survey(ctx, b, needsRoom)
	}
	if w.isPatient {
		return timing.Sleep(ctx, min(max(time.Since(w.began)/32, 5*time.Millisecond), beat))
	}
	pause := max(w.waited()/8, 2*time.Millisecond)
	if !w.began.IsZero() {
		pause = max(pause, min(time.Since(w.began)/32, beat/40))
	}
	return timing.Sleep(ctx, min(pause, beat/10))
}

func (w *waiter) survey(ctx context.Context, b *ledger.Batch, needsRoom bool) {
	conn := w.client.conn
	w.surveyed = time.Now()
	w.client.ledger.KeepListed(ctx, b)
	survey, err := w.client.fleet.Survey(ctx, b)
	if err != nil {
		return // the caller's next read meets the error
	}
	// After an outage, workers need a moment to announce themselves again.
	if conn.Observe(survey.Refusal) || conn.SinceOutage() < conn.Timings.Grace {
		return
	}
	w.outlook = survey.Outlook(ctx, b)
	if w.outlook.Holdup == "" && needsRoom {
		w.outlook.Holdup = fleet.RedisFull
		if !survey.HasWorker() {
			w.outlook.Holdup = fleet.NoWorker
		}
	}
	message := explain(b, w.outlook)
	if message != "" && message != w.said {
		conn.Log.Warn(message)
	}
	// What sets the pace of reading files is said once, since it comes and goes.
	if phase := w.outlook.Pace.Bottleneck(); phase != meter.Solving && message == "" && b.Bytes > 0 && !w.hasSaidPace {
		conn.Log.Info(phase.String() + ` sets the pace; "snakeq workers" shows each task`)
		w.hasSaidPace = true
	}
	w.said = message
}

// explain says why a batch gets no work done, or returns "".
func explain(b *ledger.Batch, o fleet.Outlook) string {
	switch {
	case o.Holdup == fleet.RedisFull && b.NeedsRoom() && !b.Drained:
		return holdupMessages[o.Holdup] + "; or read the rows with --drain"
	case o.Holdup == "" && o.Behind != "":
		return "waiting behind the batch " + o.Behind + ", which has a higher priority"
	}
	return holdupMessages[o.Holdup]
}
