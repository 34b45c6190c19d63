package enqueue

import (
	"context"
	"fmt"

	"github.com/snakeq/snakeq/internal/store"
)

// Cancel stops a batch and deletes its tasks. The rows that it has stay readable.
// A batch that is done stays done.
func (c *Client) Cancel(ctx context.Context, id string) error {
	return c.manage(ctx, id, c.store.Cancel)
}

// Remove deletes a batch with its rows and tasks. The cache keeps its answers.
func (c *Client) Remove(ctx context.Context, id string) error {
	return c.manage(ctx, id, c.store.Remove)
}

// Retry reruns the failed chunks whose grids Redis still has. If the batch
// needs its input again, the error is [ErrIncomplete] and says to resume.
func (c *Client) Retry(ctx context.Context, id string) error { return c.manage(ctx, id, c.retry) }

func (c *Client) manage(ctx context.Context, id string, action func(context.Context, *store.Batch) error) error {
	b, err := c.store.Batch(ctx, id)
	if err == nil {
		err = action(ctx, b)
	}
	return inBatch(id, err)
}

func (c *Client) retry(ctx context.Context, b *store.Batch) error {
	if b.State == store.Cancelled {
		return errCancelledForGood
	}
	open, err := c.store.OpenChunks(ctx, b.Ref)
	if err != nil {
		return err
	}
	for _, chunk := range open {
		if err := c.store.Revive(ctx, b, chunk); err != nil {
			return err
		}
	}
	failed := b.Failures
	if b, err = c.store.Reread(ctx, b.Ref); err != nil {
		return err
	}
	for chunk := range b.Failures {
		if _, still := failed[chunk]; still {
			return fmt.Errorf("%w: Redis no longer has the grids of chunk %d\n%s", ErrIncomplete, chunk, resumeAdvice(b))
		}
	}
	if b.State == store.Interrupted {
		return incomplete(b)
	}
	return nil
}

var errCancelledForGood = fmt.Errorf("%w\nremove it with \"snakeq rm\" to use its name again", ErrCancelled)

func resumeAdvice(b *store.Batch) string {
	return fmt.Sprintf("resume it with \"snakeq enqueue --batch %s\" and the same input", b.Name)
}
