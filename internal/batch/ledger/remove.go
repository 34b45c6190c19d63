package ledger

import (
	"context"
	"errors"
)

// Cancel stops a batch that has not ended, and deletes the input of its open tasks. Its rows stay.
func (l *Ledger) Cancel(ctx context.Context, ref Ref) error { return l.do(ctx, cancelScript, ref, nil) }

// Remove deletes a batch that has ended, with its rows. The record goes last, so that a Remove that was cut short can be repeated.
func (l *Ledger) Remove(ctx context.Context, b *Batch) error {
	if b.Damage != "" { // its lists may lack some keys
		if err := errors.Join(l.deleteByPrefix(ctx, b.Key("input:")), l.deleteByPrefix(ctx, b.Key("page:"))); err != nil {
			return err
		}
	}
	if err := l.do(ctx, removeScript, b.Ref, nil); err != nil && !errors.Is(err, ErrUnknown) {
		return err
	}
	return l.unlist(ctx, b)
}

// RemoveUnreadable deletes every key of a batch that cannot be read. Its tasks, if
// it has any, find nothing to do.
func (l *Ledger) RemoveUnreadable(ctx context.Context, name string) error {
	record := Ref{Name: name}.Record()
	if err := l.deleteByPrefix(ctx, record+":"); err != nil {
		return err
	}
	refs, err := l.members(ctx, allBatches)
	for _, ref := range refs {
		if err == nil && ref.Name == name {
			err = l.unlist(ctx, &Batch{Ref: ref})
		}
	}
	if err != nil {
		return err
	}
	return l.conn.Unlink(ctx, record).Err()
}

func (l *Ledger) deleteByPrefix(ctx context.Context, prefix string) error {
	return l.conn.ScanPrefix(ctx, prefix, func(keys []string) error { return l.conn.Unlink(ctx, keys...).Err() })
}
