package enqueue

import (
	"context"
	"time"

	"github.com/snakeq/snakeq/internal/store"
)

// A State is where a batch is in its life.
type State string

// The states of a batch.
const (
	Submitting  State = store.Submitting  // its input is still being sent
	Interrupted State = store.Interrupted // its enqueuer is gone; it can be resumed
	Running     State = store.Running     // all is sent, and some is not solved yet
	Done        State = store.Done        // every row is there
	Failed      State = store.Failed      // a chunk needs [Client.Retry] or a resume
	Cancelled   State = store.Cancelled
)

// Status is a batch's state, and counts of its grids.
type Status struct {
	Batch string
	State State
	// Invalid grids count in Total and Done.
	Total, Done, Cached, Invalid int
	Priority                     Priority
	Created                      time.Time
	// Error names the failed chunks of a failed batch.
	Error string
}

func statusOf(b *store.Batch) Status {
	return Status{b.Name, State(b.State), b.Total, b.Done, b.Cached, b.Invalid, Priority(b.Priority), b.Created, b.Problem()}
}

// Status returns the status of one batch.
func (c *Client) Status(ctx context.Context, id string) (Status, error) {
	b, err := c.store.Batch(ctx, id)
	if err != nil {
		return Status{}, inBatch(id, err)
	}
	return statusOf(b), nil
}

// Batches returns the status of every batch, oldest first.
func (c *Client) Batches(ctx context.Context) ([]Status, error) {
	batches, err := c.store.Batches(ctx)
	statuses := make([]Status, len(batches))
	for i, b := range batches {
		statuses[i] = statusOf(b)
	}
	return statuses, err
}
