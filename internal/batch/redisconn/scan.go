package redisconn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"
)

// ErrLongScan is for a scan whose time ran out although Redis was answering.
var ErrLongScan = errors.New("Redis has too many keys to scan in time")

// ScanPrefix visits the keys that begin with prefix, some at a time, on one master after another. The prefix
// must not hold the characters of a pattern. Redis looks at all its keys, so a scan that lasts logs its progress.
func (c *Conn) ScanPrefix(ctx context.Context, prefix string, visit func(keys []string) error) error {
	start := time.Now()
	nextLog, lastStep := start.Add(c.Timings.Beat), time.Time{}
	var percent int
	masters := c.masters()
	for i, m := range masters {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			// A cursor counts up from its highest bit.
			percent = int(100 * (float64(i) + float64(bits.Reverse64(cursor))/math.MaxUint64) / float64(len(masters)))
			if time.Now().After(nextLog) {
				c.Log.Info(fmt.Sprintf("scanning all of Redis's keys: %d%% done", percent))
				nextLog = time.Now().Add(2 * c.Timings.Beat)
			}
			keys, next, err := m.Scan(ctx, cursor, prefix+"*", 5000).Result()
			if err == nil && len(keys) > 0 {
				err = visit(keys)
			}
			if deadline, has := ctx.Deadline(); err != nil && has && !time.Now().Before(deadline) && time.Since(lastStep) < c.Timings.Grace {
				return fmt.Errorf("%w: %d%% were done after %v", ErrLongScan, percent, time.Since(start).Round(time.Second))
			} else if err != nil {
				return m.failed(err)
			}
			cursor, lastStep = next, time.Now()
		}
	}
	return nil
}
