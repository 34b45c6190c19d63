package fleet

import (
	"context"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// maxUnparked bounds the shards of a batch that get a task in one sweep, since the room may not last.
const maxUnparked = 256

// unpark gives tasks to parked shards whose turn has come: to as many as there is room for, and
// to those that a draining reader needs.
func (s *sweeper) unpark(ctx context.Context, b *ledger.Batch, parked []ledger.OpenChunk) error {
	if len(parked) == 0 {
		return nil
	}
	if s.reading == nil {
		reading, err := s.gauge.Read(ctx, func(room.Reading) bool { return false }) // the sweep has just made a count
		if err != nil {
			return err
		}
		s.reading = &reading
	}
	for _, c := range parked[:min(len(parked), maxUnparked)] {
		place, after := ledger.OwnQueue, s.reading.WithTask(c.Bytes)
		if b.Format == ledger.Shared && !after.FitsPage(b.PageBytes) {
			needed, err := s.isNeeded(ctx, b, c.Number)
			if err != nil {
				return err
			}
			if !needed {
				continue
			}
			place = ledger.HighQueue
		}
		*s.reading = after
		sent, err := s.ledger.Move(ctx, b, c, place)
		if err == nil && !sent {
			err = s.fail(ctx, b, c, lostData)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sweeper) isNeeded(ctx context.Context, b *ledger.Batch, shard int) (bool, error) {
	if !b.Needs(ledger.PageID{Shard: shard}) {
		return false, nil
	}
	stored, err := s.ledger.ShardProgress(ctx, b.Ref, shard)
	return b.Needs(ledger.PageID{Shard: shard, Page: stored.Pages}), err
}
