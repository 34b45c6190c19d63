package timing

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Again is the error by which a try asks Retry for another.
type Again struct {
	// After is the pause before that, or 0 for the usual one.
	After time.Duration
}

func (Again) Error() string { return "try again" }

// Retry calls try for as long as it returns Again, or until the context ends. The pauses double from
// the first to the longest, and vary at random, so that the processes that one failure has met come back apart.
func Retry(ctx context.Context, first, longest time.Duration, try func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.25}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		switch again, isAgain := errors.AsType[Again](err); {
		case !isAgain:
			err = backoff.Permanent(err)
		case again.After > 0:
			err = &backoff.RetryAfterError{Duration: again.After}
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
