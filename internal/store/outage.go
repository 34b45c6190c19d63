package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// patience is how long Persist waits for Redis to come back.
const patience = 5 * time.Minute

// An outage is shared by a store's callers, so that it is logged once.
type outage struct {
	sync.Mutex
	began, lastSeen time.Time
	logged          bool
}

// Persist calls op until Redis has answered it, with growing pauses.
func (s *Store) Persist(ctx context.Context, op func() error) error {
	start := time.Now()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		switch err := op(); {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case !s.Observe(err):
			return err
		case time.Since(start) > patience:
			return fmt.Errorf("gave up on Redis at %s after %v: %w", s.addr, patience, err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Observe reports whether err means that Redis is away, and logs when an outage begins and ends.
func (s *Store) Observe(err error) bool {
	away := unreachable(err)
	o := &s.outage
	o.Lock()
	defer o.Unlock()
	switch {
	case !away:
		if o.logged {
			s.log.Info("Redis is back", "after", time.Since(o.began).Round(time.Second))
		}
		o.began, o.logged = time.Time{}, false
		return false
	case o.began.IsZero():
		o.began = time.Now()
	case !o.logged && time.Since(o.began) > time.Second:
		s.log.Warn("Redis is unreachable; waiting for it", "redis", s.addr, "error", err)
		o.logged = true
	}
	o.lastSeen = time.Now()
	return true
}

// SinceOutage returns how long Redis has been answering.
func (s *Store) SinceOutage() time.Duration {
	s.outage.Lock()
	defer s.outage.Unlock()
	return time.Since(s.outage.lastSeen)
}

// unreachable tells errors that waiting may cure from answers. It goes by text,
// because asynq flattens the errors that it wraps.
func unreachable(err error) bool {
	switch {
	case err == nil || errors.As(err, new(refusal)):
		return false
	case mentions(err, "LOADING", "READONLY", "MASTERDOWN", "BUSY", "max number of clients"):
		return true
	}
	return !mentions(err, "ERR ", "OOM ", "NOPERM", "NOAUTH", "WRONGPASS", "WRONGTYPE", "client is closed")
}

func mentions(err error, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) })
}

// A refusal is an answer of the ledger's, which trying again would not change.
type refusal string

func (r refusal) Error() string { return string(r) }

// The ledger's refusals.
const (
	ErrUnknown   = refusal("there is no such batch")
	ErrCancelled = refusal("the batch was cancelled")
	ErrMismatch  = refusal("the input differs from what was submitted")
	ErrLostWrite = refusal("Redis has lost part of the batch, as it can in a failover: run the same command again to resume")
)

// Sleep waits for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
