package ledger

import (
	"context"
	"fmt"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// checkAgainst fails a batch whose counters disagree with each other, or with how
// many open tasks, digests and commits it has. Nothing would ever finish such a batch.
func (b *Batch) checkAgainst(open, digests, commits int) {
	counted := b.Invalid
	for _, n := range b.Outcomes {
		counted += n
	}
	var how string
	switch {
	case open != b.Open():
		how = fmt.Sprintf("of %d tasks, %d are closed and %d are open", b.Tasks, b.Closed, open)
	case digests != b.Tasks && b.State != Done: // a finished batch can do without them
		how = fmt.Sprintf("%d tasks have %d digests", b.Tasks, digests)
	case commits != b.Commits:
		how = fmt.Sprintf("%d commits were stored, and %d counted", commits, b.Commits)
	case counted != b.Done:
		how = fmt.Sprintf("%d grids are done, but %d have an outcome", b.Done, counted)
	case open == 0 && b.Done != b.Total:
		how = fmt.Sprintf("every task is closed, but %d of %d grids are done", b.Done, b.Total)
	default:
		return
	}
	b.State = Failed
	b.Damage = "its ledger disagrees with itself, as after a torn write: " + how
}

// Repair makes a damaged batch agree with the rows that it has. A task that was
// neither open nor closed becomes a failed one, which a retry or a resume can run.
func (l *Ledger) Repair(ctx context.Context, b *Batch) error {
	if err := l.enlist(ctx, b); err != nil {
		return err
	}
	return l.do(ctx, repairScript, b.Ref, redisconn.Args{"lost": "Redis lost its record"})
}
