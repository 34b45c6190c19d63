package redisconn

import (
	"context"
	"sync"
	"time"
)

// MaxLocalRoundTrip is the longest round trip that needs no allowance.
const MaxLocalRoundTrip = time.Millisecond

const (
	linkWindow = 15 * time.Second
	minSamples = 5
)

// A link remembers the quickest commands of late. A busy machine makes many commands
// slow, but only distance makes all of them slow.
type link struct {
	mu             sync.Mutex
	windowStart    time.Time
	best, previous time.Duration // of this window and the one before; 0 if it had none
	samples        int
}

func (l *link) record(at time.Time, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at.Sub(l.windowStart) > linkWindow {
		l.windowStart, l.previous, l.best = at, l.best, 0
	}
	if l.best == 0 || took < l.best {
		l.best = took
	}
	l.samples++
}

func (l *link) quickest() (_ time.Duration, samples int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.previous == 0 {
		return l.best, l.samples
	}
	return min(l.best, l.previous), l.samples
}

// RoundTrip returns the delay to Redis. It sends commands only if too few have been timed to tell.
func (c *Conn) RoundTrip(ctx context.Context) time.Duration {
	for {
		best, samples := c.link.quickest()
		settled := samples >= minSamples || samples > 0 && best <= MaxLocalRoundTrip
		if settled || c.Ping(ctx).Err() != nil {
			return best
		}
	}
}

// IsFar reports whether the link is slow enough to need more in flight.
func (c *Conn) IsFar(ctx context.Context) bool { return c.RoundTrip(ctx) > MaxLocalRoundTrip }
