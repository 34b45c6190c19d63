// Package timing holds the intervals by which snakeq's processes judge each other.
// They are passed to what uses them, so that tests need not sleep through them.
package timing

import (
	"context"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// Timings must be the same in every process of a fleet.
type Timings struct {
	// Beat is how often workers and enqueuers announce themselves, and how often a worker sweeps.
	Beat time.Duration
	// WorkerLife is how long a silent worker counts as alive.
	WorkerLife time.Duration
	// Grace is how long something may look wrong before it is acted on.
	Grace time.Duration
	// Silence is how long an enqueuer may be silent before its batch is interrupted.
	Silence time.Duration
	// Patience is how long a job waits for Redis to come back.
	Patience time.Duration
}

// Every returns the timings that go with a beat.
func Every(beat time.Duration) Timings {
	return Timings{Beat: beat, WorkerLife: 4 * beat, Grace: 3 * beat, Silence: 30 * beat, Patience: 300 * beat}
}

// beatMillis is a string so that the linker can set it: the fault tests build a quicker binary.
var beatMillis = "1000"

// Default returns the timings of a real fleet.
func Default() Timings {
	millis, _ := strconv.Atoi(beatMillis) // only a test's build can make it wrong
	return Every(time.Duration(millis) * time.Millisecond)
}

// Sleep waits for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ThrottleFromNow returns a throttle for messages of progress. It lets the first
// one pass only after one interval, so that a short job logs none.
func ThrottleFromNow(interval time.Duration) *rate.Sometimes {
	throttle := &rate.Sometimes{Interval: interval}
	throttle.Do(func() {})
	return throttle
}
