package enqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/ledger"
)

// Cancel stops a batch and deletes its tasks. The rows that it has stay readable.
// A batch that is done stays done.
func (c *Client) Cancel(ctx context.Context, id string) error {
	return c.manage(ctx, id, c.fleet.Cancel)
}

// Remove deletes a batch with its rows and tasks, even one that is [Unreadable].
// The cache keeps its answers.
func (c *Client) Remove(ctx context.Context, id string) error {
	err := c.manage(ctx, id, c.fleet.Remove)
	if errors.Is(err, ledger.ErrUnreadable) {
		return inBatch(id, c.ledger.RemoveUnreadable(ctx, id))
	}
	return err
}

// Retry mends a damaged batch, and reruns the failed tasks whose grids Redis still has.
// If the batch needs its input again, the error is [ErrIncomplete] and [ErrNeedsResume].
func (c *Client) Retry(ctx context.Context, id string) error { return c.manage(ctx, id, c.retry) }

func (c *Client) manage(ctx context.Context, id string, action func(context.Context, *ledger.Batch) error) error {
	b, err := c.ledger.Batch(ctx, id)
	if err == nil {
		err = action(ctx, b)
	}
	return inBatch(id, err)
}

func (c *Client) retry(ctx context.Context, b *ledger.Batch) error {
	if b.State == ledger.Cancelled {
		return errCancelledForGood
	}
	b, err := c.repair(ctx, b)
	if err != nil {
		return err
	}
	c.ledger.KeepListed(ctx, b)
	open, err := c.ledger.OpenTasks(ctx, b.Ref)
	if err != nil {
		return err
	}
	left, err := c.fleet.Retry(ctx, b, open)
	if err == nil {
		err = c.fleet.DispatchAndRing(ctx, b)
	}
	if err != nil {
		return err
	}
	after, err := c.ledger.Reread(ctx, b.Ref)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(left, func(t ledger.Task) bool { return after.Failures[t.Number] != "" }); i >= 0 {
		return needsResume(fmt.Errorf("%w: Redis no longer has the input of task %d", ErrIncomplete, left[i].Number), "", b)
	}
	if after.State == ledger.Interrupted {
		return incomplete(after)
	}
	return nil
}

// repair returns the batch as it is, once its ledger agrees with itself.
func (c *Client) repair(ctx context.Context, b *ledger.Batch) (*ledger.Batch, error) {
	if b.Damage == "" {
		return b, nil
	}
	c.conn.Log.Warn("mending a batch", "batch", b.Name, "cause", b.Damage)
	if err := c.ledger.Repair(ctx, b); err != nil {
		return nil, err
	}
	return c.ledger.Reread(ctx, b.Ref)
}
