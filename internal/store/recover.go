package store

import (
	"context"
	"errors"
	"strings"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/internal/task"
)

// ARGV: the chunk, its attempt as last read, its new attempt and stalls.
var requeueScript = ledgerScript(`
local attempt, rest = string.match(redis.call('HGET', open, ARGV[2]) or '', '^(%d+) %d+ (.*)')
if attempt == ARGV[3] then
	redis.call('HDEL', meta, 'failed:' .. ARGV[2])
	redis.call('HSET', open, ARGV[2], ARGV[4] .. ' ' .. ARGV[5] .. ' ' .. rest)
end
return {'ok'}`)

// Copy enqueues a chunk under a new task ID, because asynq cannot rerun an active task.
func (s *Store) Copy(ctx context.Context, b *Batch, c OpenChunk) error {
	return s.requeue(ctx, b, c, c.Attempt+1, c.Stalls+1)
}

// Revive makes sure that an open chunk has a task that will run, and clears its
// failure. A chunk whose data is gone is left as it is.
func (s *Store) Revive(ctx context.Context, b *Batch, c OpenChunk) error {
	states, err := s.TaskStates(ctx, b, []OpenChunk{c})
	if err != nil {
		return err
	}
	switch _, failed := b.Failures[c.Number]; {
	case states[0] == TaskArchived || states[0] == TaskActive && failed:
		if err := s.requeue(ctx, b, c, c.Attempt+1, 0); err != nil {
			return err
		}
		return s.deleteTask(b.Task(c))
	case states[0] == TaskMissing || failed:
		return s.requeue(ctx, b, c, c.Attempt, 0)
	}
	return nil
}

// requeue sends the task before the ledger notes it, so that a crash in between
// leaves nothing missing, and a second try finds the same ID.
func (s *Store) requeue(ctx context.Context, b *Batch, c OpenChunk, attempt, stalls int) error {
	start, err := s.rdb.GetRange(ctx, b.chunk(c.Number), 0, task.MaxHeader).Bytes()
	if err != nil || len(start) == 0 {
		return err
	}
	h, err := task.DecodeHeader(start)
	if err != nil {
		return refusal(err.Error())
	}
	s.sender.Store(asynq.NewClientFromRedisClient(s.rdb)) // see Create
	if err := s.Send(ctx, b, OpenChunk{Number: c.Number, Attempt: attempt}, h); err != nil {
		return err
	}
	return s.do(ctx, requeueScript, b.Ref, c.Number, c.Attempt, attempt, stalls)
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
	for _, chunk in ipairs(redis.call('HKEYS', open)) do redis.call('UNLINK', data(chunk)) end
	settle()
end
return {'ok'}`)

// Cancel stops a batch that has not ended, and deletes its tasks and their data. Its rows stay.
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
