package store

import (
	"context"
	"errors"
	"strings"

	"github.com/hibiken/asynq"
)

// ARGV: the chunk, its attempt as last read, its new attempt and stalls.
var requeueScript = ledgerScript(`
local attempt, rest = string.match(redis.call('HGET', open, ARGV[2]) or '', '^(%d+) %d+ (.*)')
if attempt == ARGV[3] then
	redis.call('HDEL', meta, 'failed:' .. ARGV[2])
	redis.call('HSET', open, ARGV[2], ARGV[4] .. ' ' .. ARGV[5] .. ' ' .. rest)
end
return {'ok'}`)

// Copy enqueues a chunk under a new task ID, because asynq cannot rerun an
// active task. The task comes before the ledger's note of it, so that a crash
// in between leaves nothing missing, and a second try finds the same ID.
func (s *Store) Copy(ctx context.Context, b *Batch, c OpenChunk, stalls int, payload []byte) error {
	next := c
	next.Attempt++
	s.sender.Store(asynq.NewClientFromRedisClient(s.rdb)) // see Create
	if err := s.Send(ctx, b, next, payload); err != nil {
		return err
	}
	return s.do(ctx, requeueScript, b.Ref, c.Number, c.Attempt, next.Attempt, stalls)
}

// Revive makes sure that an open chunk has a task that will run, and clears its failure.
func (s *Store) Revive(ctx context.Context, b *Batch, c OpenChunk, payload []byte) error {
	states, err := s.TaskStates(ctx, b, []OpenChunk{c})
	if err != nil {
		return err
	}
	_, failed := b.Failures[c.Number]
	switch state := states[0]; {
	case state == TaskArchived || state == TaskActive && failed:
		if err := s.Copy(ctx, b, c, 0, payload); err != nil {
			return err
		}
		return s.deleteTask(b.Task(c))
	case state == TaskMissing:
		if err := s.Send(ctx, b, c, payload); err != nil {
			return err
		}
	}
	if !failed {
		return nil
	}
	return s.do(ctx, requeueScript, b.Ref, c.Number, c.Attempt, c.Attempt, 0)
}

// ARGV: the chunk, its attempt as last read, the cause.
var failScript = ledgerScript(`
if string.match(redis.call('HGET', open, ARGV[2]) or '', '^%d+') ~= ARGV[3] then return {'ok'} end
redis.call('HSET', meta, 'failed:' .. ARGV[2], ARGV[4])
return {'ok', 'failed'}`)

// Fail marks a chunk as failed, and reports false if it has been committed or
// copied since it was read. A later commit clears the mark.
func (s *Store) Fail(ctx context.Context, ref Ref, c OpenChunk, cause string) (bool, error) {
	reply, err := s.run(ctx, failScript, ref, c.Number, c.Attempt, cause)
	return len(reply) > 0, err
}

// The delete lets the script write to a full Redis.
var cancelScript = ledgerScript(`
if not get('finished') then
	redis.call('HDEL', meta, 'finished')
	redis.call('HSET', meta, 'cancelled', 1)
	settle()
end
return {'ok'}`)

// Cancel stops a batch that has not ended, and deletes its tasks. Its rows stay.
func (s *Store) Cancel(ctx context.Context, b *Batch) error {
	if err := s.do(ctx, cancelScript, b.Ref); err != nil {
		return err
	}
	open, err := s.OpenChunks(ctx, b.Ref)
	if err != nil {
		return err
	}
	for _, c := range open {
		for ; c.Attempt >= 0; c.Attempt-- {
			if err := s.deleteTask(b.Task(c)); err != nil {
				return err
			}
		}
	}
	return nil
}

var removeScript = ledgerScript(`
redis.call('UNLINK', unpack(KEYS))
return {'ok'}`)

// Remove deletes a batch with its rows and tasks. The ledger goes last, so that
// a Remove that was cut short can be repeated.
func (s *Store) Remove(ctx context.Context, b *Batch) error {
	err := s.Cancel(ctx, b)
	for i := 0; i < len(Priorities) && err == nil; i++ {
		err = s.deleteArchived(ctx, Queue(Priorities[i]), b.Ref)
	}
	if err == nil {
		err = s.do(ctx, removeScript, b.Ref)
	}
	if err != nil && !errors.Is(err, ErrUnknown) {
		return err
	}
	return errors.Join(s.rdb.SRem(ctx, allBatches, b.member()).Err(), s.rdb.SRem(ctx, unfinishedBatches, b.member()).Err())
}

// deleteArchived also finds the tasks of chunks that a copy has since committed.
func (s *Store) deleteArchived(ctx context.Context, queue string, ref Ref) error {
	ids, err := s.rdb.ZRange(ctx, asynqKey(queue, "archived"), 0, -1).Result()
	for _, id := range ids {
		if err == nil && strings.HasPrefix(id, ref.Name+":"+ref.Generation+":") {
			err = s.deleteTask(queue, id)
		}
	}
	return err
}
