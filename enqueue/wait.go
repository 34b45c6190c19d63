package enqueue

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// Wait follows a batch of any kind until it stops, and rides out outages of Redis. It returns the last
// status that it has read, and passes each to onStatus unless that is nil. Unless the batch is done, the error is
// [ErrIncomplete], or that of ctx. A failed batch has stopped once its other tasks have ended, or cannot go on.
func (c *Client) Wait(ctx context.Context, id string, onStatus func(Status)) (Status, error) {
	var status Status
	w := waiter{client: c, began: time.Now(), isPatient: true}
	b, err := redisconn.Fetch(ctx, c.conn, func() (*ledger.Batch, error) { return c.ledger.Batch(ctx, id) })
	for err == nil {
		if b.Done != status.Done {
			w.progress()
		}
		if status = statusOf(b, w.outlook); onStatus != nil {
			onStatus(status)
		}
		hasFailed := b.State == ledger.Failed && (!b.Runnable() || b.Damage != "" || w.outlook.Holdup != "")
		switch {
		case b.State == ledger.Done:
			return status, nil
		case w.staysInterrupted(b) || b.Ended() || hasFailed:
			return status, inBatch(id, incomplete(b))
		}
		if err = w.pause(ctx, b, false); err == nil {
			ref := b.Ref // a new batch of the same name is another one
			b, err = redisconn.Fetch(ctx, c.conn, func() (*ledger.Batch, error) { return c.ledger.Reread(ctx, ref) })
		}
	}
	return status, inBatch(id, err)
}
