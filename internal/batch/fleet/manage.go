package fleet

import (
	"context"
	"errors"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
)

// Retry releases those of a batch's open tasks that have failed, or that their queue is never going to run. It sends none.
// A task whose input is gone is left as it is, and returned.
func (f *Fleet) Retry(ctx context.Context, b *ledger.Batch, open []ledger.Task) (left []ledger.Task, _ error) {
	states, err := f.queueStates(ctx, b, open)
	if err != nil {
		return nil, err
	}
	for i, t := range open {
		hasFailed := b.Failures[t.Number] != "" || t.State == ledger.TaskFailed
		isLost := t.State == ledger.TaskSent && (states[i] == queue.Missing || states[i] == queue.Archived)
		if !hasFailed && !isLost {
			continue
		}
		released, err := f.Ledger.Release(ctx, b.Ref, t, ledger.Retried)
		if released && states[i] != queue.Missing {
			err = f.Queue.Delete(queued(b, t))
		}
		if err != nil {
			return nil, err
		}
		if !released && hasFailed {
			left = append(left, t)
		}
	}
	return left, nil
}

// Cancel stops a batch that has not ended, and deletes its tasks and their input. Its rows stay.
func (f *Fleet) Cancel(ctx context.Context, b *ledger.Batch) error {
	if err := f.Ledger.Cancel(ctx, b.Ref); err != nil {
		return err
	}
	states := []queue.State{queue.Archived} // even a batch that is done may have those, of earlier attempts
	if b.State != ledger.Done {
		states = append(states, queue.Pending, queue.Retrying)
	}
	return f.Queue.DeleteAll(ctx, b.Kind, b.TaskPrefix(), states...)
}

// Remove deletes a batch with its rows and tasks. One that was cut short can be repeated.
func (f *Fleet) Remove(ctx context.Context, b *ledger.Batch) error {
	if err := f.Cancel(ctx, b); err != nil && !errors.Is(err, ledger.ErrUnknown) {
		return err
	}
	return f.Ledger.Remove(ctx, b)
}
