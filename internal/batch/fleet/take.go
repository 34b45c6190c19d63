package fleet

import (
	"context"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// Wanted is what a batch's own worker asks for.
type Wanted struct {
	Most   int
	InHand map[int]bool // the tasks that it has
	// OverdueBytes is how much it could have read while it has had nothing to do. It takes a task
	// of up to that size even if another worker has it. Both then go on, and the quicker commits each page.
	OverdueBytes int64
}

// Take gives a batch's own worker its lowest tasks that no worker has, or that are overdue. One that
// is in a queue stays there, and later finds nothing to do. Tasks may come with an error.
func (f *Fleet) Take(ctx context.Context, b *ledger.Batch, want Wanted) (taken []ledger.Parcel, _ error) {
	own := queue.Name(b.Kind, b.Priority)
	paused, err := f.Queue.Paused(ctx, []string{own})
	if err != nil || paused[own] {
		return nil, err
	}
	page := room.PageOf(b, true)
	memory, err := f.roomFor(ctx, b, page)
	if err != nil {
		return nil, err
	}
	tasks, err := f.candidates(ctx, b, want)
	if err != nil {
		return nil, err
	}
	states, err := f.queueStates(ctx, b, tasks)
	for i := 0; err == nil && i < len(tasks) && len(taken) < want.Most; i++ {
		hasRoom := memory.FitsPage(page) || isNeeded(b, tasks[i])
		if !hasRoom || !want.includes(tasks[i], states[i]) {
			continue
		}
		var t *ledger.Parcel
		switch t, err = f.Ledger.Take(ctx, b.Ref, tasks[i]); {
		case t == nil:
		case len(t.Payload) == 0:
			err = f.fail(ctx, b, t.Task, lostInput)
		default:
			taken = append(taken, *t)
		}
	}
	return taken, unlessOver(err)
}

func (f *Fleet) candidates(ctx context.Context, b *ledger.Batch, want Wanted) ([]ledger.Task, error) {
	if want.OverdueBytes > 0 && b.Waiting == 0 {
		return f.Ledger.OpenTasks(ctx, b.Ref) // with those that an earlier own worker has taken
	}
	return f.Ledger.Untaken(ctx, b, want.Most)
}

func (w Wanted) includes(t ledger.Task, inQueue queue.State) bool {
	switch {
	case w.InHand[t.Number] || t.State == ledger.TaskFailed:
		return false
	case t.State == ledger.TaskDeclined:
		return true
	case t.State == ledger.TaskTaken || inQueue == queue.Active:
		return w.OverdueBytes > t.InputBytes
	}
	return inQueue != queue.Archived
}
