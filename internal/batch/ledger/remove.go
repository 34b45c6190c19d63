package ledger

import (
	"context"
	"errors"
)

// Cancel stops a batch that has not ended, and deletes its tasks and their data. Its rows stay.
func (l *Ledger) Cancel(ctx context.Context, b *Batch) error {
	if err := l.do(ctx, cancelScript, b.Ref); err != nil {
		return err
	}
	open, err := l.OpenChunks(ctx, b.Ref)
	if err != nil {
		return err
	}
	for _, c := range open {
		for ; c.Attempt >= 0; c.Attempt-- {
			if err := l.queue.Delete(b.Task(c)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove deletes a batch with its rows and tasks. The record goes last, so that
// a Remove that was cut short can be repeated.
func (l *Ledger) Remove(ctx context.Context, b *Batch) error {
	err := l.Cancel(ctx, b)
	if err == nil {
		// These include the tasks of chunks that a copy has since committed.
		err = l.queue.DeleteArchived(ctx, b.Kind(), b.taskPrefix())
	}
	if err == nil && b.Damage != "" {
		err = errors.Join(l.deleteByPrefix(ctx, b.key("chunk:")), l.deleteByPrefix(ctx, b.key("page:"))) // its lists may lack some
	}
	if err == nil {
		err = l.do(ctx, removeScript, b.Ref)
	}
	if err != nil && !errors.Is(err, ErrUnknown) {
		return err
	}
	return l.unlist(ctx, b.Ref)
}

// RemoveUnreadable deletes every key of a batch that cannot be read. Its tasks, if
// it has any, find nothing to do.
func (l *Ledger) RemoveUnreadable(ctx context.Context, name string) error {
	meta := Ref{Name: name}.meta()
	if err := l.deleteByPrefix(ctx, meta+":"); err != nil {
		return err
	}
	listings, err := l.members(ctx, allBatches)
	for _, entry := range listings {
		if err == nil && entry.Name == name {
			err = l.unlist(ctx, entry.Ref)
		}
	}
	if err != nil {
		return err
	}
	return l.conn.Unlink(ctx, meta).Err()
}

func (l *Ledger) unlist(ctx context.Context, ref Ref) error {
	pipe := l.conn.Pipeline()
	for _, format := range Formats {
		pipe.SRem(ctx, format.set(allBatches), ref.member())
		pipe.SRem(ctx, format.set(unfinishedBatches), ref.member())
	}
	_, err := pipe.Exec(ctx)
	return err
}

func (l *Ledger) deleteByPrefix(ctx context.Context, prefix string) error {
	return l.conn.ScanPrefix(ctx, prefix, func(keys []string) error { return l.conn.Unlink(ctx, keys...).Err() })
}

// DeleteSpareTasks deletes the tasks that a done batch still has: those of shards that became void,
// and those that were sent again while the shard was in hand.
func (l *Ledger) DeleteSpareTasks(ctx context.Context, b *Batch) error {
	return l.queue.DeletePending(ctx, b.Kind(), b.taskPrefix())
}
