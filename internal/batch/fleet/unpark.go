package fleet

import (
	"context"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// maxUnparked bounds the shards of a batch that get a task in one sweep, since the room may not last.
const maxUnparked = 256

// unpark gives tasks to the parked shards: to as many as there is room for, and
// to those that a draining reader needs.
func (s *sweeper) unpark(ctx context.Context, b *ledger.Batch, open []ledger.OpenChunk) error {
	parked := slices.DeleteFunc(open, func(c ledger.OpenChunk) bool { return c.Place != ledger.Parked || b.Failures[c.Number] != "" })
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
		needed, err := s.isNeeded(ctx, b, c.Number)
		if err != nil {
			return err
		}
		place, after := ledger.OwnQueue, s.reading.WithTask(c.Bytes)
		if needed {
			place = ledger.HighQueue
		} else if !after.FitsPage(b.PageBytes) {
			continue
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
