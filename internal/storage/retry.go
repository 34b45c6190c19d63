package storage

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/snakeq/snakeq/internal/base/timing"
)

// minTries is how often a request is sent at least, however long each try takes.
const minTries = 4

// A retrier paces the tries at one thing. It gives up when they have brought nothing for
// Timings.Silence, without the time that the server has asked for, or else for Timings.Patience.
type retrier struct {
	*Client
	server string

	tries int
	began time.Time
	asked time.Duration // by Retry-After
}

func (c *Client) newRetrier(p location) *retrier { return &retrier{Client: c, server: p.origin()} }

func (r *retrier) noteProgress() { r.tries, r.asked = 0, 0 }

func (r *retrier) do(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !IsTransient(err) {
			r.reached.Store(r.server, true)
		}
		if err == nil {
			return nil
		}
		if err := r.pause(ctx, err); err != nil {
			return err
		}
	}
}

// pause returns nil when it is time for another try.
func (r *retrier) pause(ctx context.Context, err error) error {
	var trouble *transientError
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !errors.As(err, &trouble) {
		return err
	}
	if r.tries == 0 {
		r.began = time.Now()
	}
	r.tries++
	beat, patience, waited := r.timings.Beat, r.timings.Silence, time.Since(r.began)
	if network, _ := errors.AsType[*net.OpError](err); network != nil && network.Op == "dial" && r.isUnknown() {
		patience = 0
	}
	switch {
	case trouble.isQuota: // it ends when the server says, however long that is
	case waited+trouble.retryAfter > r.timings.Patience && trouble.retryAfter > 0:
		return fmt.Errorf("%w, and asks to wait for %v more", trouble, trouble.retryAfter)
	case r.tries >= minTries && waited-r.asked > patience:
		return fmt.Errorf("%w, at each of %d tries", trouble, r.tries)
	}

	// The pauses grow, and differ between the workers that one failure has met.
	pause := min(beat/64<<min(r.tries, 8), 4*beat)
	pause = max(pause/2+rand.N(pause/2), trouble.retryAfter)
	r.asked += trouble.retryAfter
	if trouble.retryAfter > 0 {
		r.warn("waiting for "+r.server+", as long as it asks", "cause", trouble, "for", trouble.retryAfter.Round(time.Second))
	} else if waited+pause >= beat {
		r.warn("waiting for "+r.server, "cause", trouble)
	}
	return timing.Sleep(ctx, pause)
}

// isUnknown reports whether the server has never answered. If it is not there, its name is then likely mistyped.
func (r *retrier) isUnknown() bool {
	_, isKnown := r.reached.Load(r.server)
	return !isKnown
}
