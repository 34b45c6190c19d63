package redisconn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/snakeq/snakeq/internal/base/timing"
)

// ErrLongScan is for a scan whose time ran out although Redis was answering.
var ErrLongScan = errors.New("Redis has too many keys to scan in time")

// ScanPrefix visits the keys that begin with prefix, some at a time, on one master after another. The prefix
// must not hold the characters of a pattern. Redis looks at all its keys, so a scan that lasts logs its progress.
func (c *Conn) ScanPrefix(ctx context.Context, prefix string, visit func(keys []string) error) error {
	start := time.Now()
	throttle := timing.ThrottleFromNow(c.Timings.Beat)
	var lastStep time.Time
	var percent int
	masters := c.masters()
	for i, m := range masters {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			// A cursor counts up from its highest bit.
			percent = int(100 * (float64(i) + float64(bits.Reverse64(cursor))/math.MaxUint64) / float64(len(masters)))
			throttle.Do(func() { c.Log.Info(fmt.Sprintf("scanning all of Redis's keys: %d%% done", percent)) })
			keys, next, err := m.Scan(ctx, cursor, prefix+"*", 5000).Result()
			if err == nil && len(keys) > 0 {
				err = visit(keys)
			}
			if err != nil && isPastDeadline(ctx) && time.Since(lastStep) < c.Timings.Grace {
				return fmt.Errorf("%w: %d%% were done after %v", ErrLongScan, percent, time.Since(start).Round(time.Second))
			} else if err != nil {
				return m.failed(err)
			}
			cursor, lastStep = next, time.Now()
		}
	}
	return nil
}

// isPastDeadline does not ask ctx.Err, since a socket may time out a moment before its context does.
func isPastDeadline(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return has && !time.Now().Before(deadline)
}
