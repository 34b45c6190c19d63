package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
)

// minTries is how often a request is sent at least, however long each try takes.
const minTries = 4

// Retry calls try until it ends without a transient error. It gives up when the tries have brought nothing for
// Timings.Silence, without the time that the server has asked for, or else for Timings.Patience.
func (c *Client) Retry(ctx context.Context, at storage.Location, try func() error) error {
	p := patience{Client: c, server: Origin(at)}
	return timing.Retry(ctx, c.Timings.Beat/32, 4*c.Timings.Beat, func() error {
		err := try()
		if trouble, isTransient := errors.AsType[*TransientError](err); isTransient {
			return p.after(trouble)
		}
		c.Trust(at)
		return err
	})
}

// Trust notes that a server exists, so that a refused connection is no longer taken for a mistyped name.
func (c *Client) Trust(at storage.Location) { c.reached.Store(Origin(at), true) }

// patience counts the failures of one request.
type patience struct {
	*Client
	server string

	tries int
	began time.Time
	asked time.Duration // by Retry-After
}

// after returns a final error, or one that asks for another try.
func (p *patience) after(trouble *TransientError) error {
	if p.tries == 0 {
		p.began = time.Now()
	}
	p.tries++
	waited := time.Since(p.began)
	isTooLong := waited-p.asked > p.Timings.Silence || p.mayBeMistyped(trouble)
	switch {
	case trouble.isQuota: // it ends when the server says, however long that is
	case trouble.retryAfter > 0 && waited+trouble.retryAfter > p.Timings.Patience:
		return fmt.Errorf("%w, and asks to wait for %v more", trouble, trouble.retryAfter)
	case p.tries >= minTries && isTooLong:
		return fmt.Errorf("%w, at each of %d tries", trouble, p.tries)
	}
	p.asked += trouble.retryAfter
	if trouble.retryAfter > 0 {
		p.Warn("waiting for "+p.server+", as long as it asks", "cause", trouble, "for", trouble.retryAfter.Round(time.Second))
	} else if waited >= p.Timings.Beat/2 { // the pause after this is as long again
		p.Warn("waiting for "+p.server, "cause", trouble)
	}
	return timing.Again{After: trouble.retryAfter}
}

// mayBeMistyped reports whether no connection could be made to a server that has never answered.
func (p *patience) mayBeMistyped(trouble error) bool {
	network, isNetwork := errors.AsType[*net.OpError](trouble)
	_, isKnown := p.reached.Load(p.server)
	return isNetwork && network.Op == "dial" && !isKnown
}
