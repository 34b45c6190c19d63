package store

import (
	"context"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
)

// KEYS: meta. ARGV: the enqueuer, then fields and values. Returns 1.
var createScript = redis.NewScript(luaNow + `
if redis.call('EXISTS', KEYS[1]) == 0 then
	redis.call('HSET', KEYS[1], 'version', 1, 'created', now(), 'beat:' .. ARGV[1], now(), unpack(ARGV, 2))
	redis.call('PEXPIRE', KEYS[1], 86400000)
end
return 1`)

// Create makes a batch unless one has that name, and returns the one that does.
func (s *Store) Create(ctx context.Context, ref Ref, p Params, ttl time.Duration, enqueuer string) (*Batch, error) {
	err := createScript.Run(ctx, s.rdb, []string{ref.meta()}, enqueuer, "generation", ref.Generation, "ttl", ttl.Milliseconds(),
		"priority", p.Priority, "paths", p.Paths, "input", p.Input, "chunk_bytes", p.ChunkBytes, "chunk_grids", p.ChunkGrids).Err()
	if err != nil {
		return nil, err
	}
	b, err := s.Batch(ctx, ref.Name)
	if err != nil {
		return nil, err
	}
	// An asynq client registers a queue only once, which a FLUSHALL undoes.
	s.sender.Store(asynq.NewClientFromRedisClient(s.rdb))
	pipe := s.rdb.Pipeline()
	pipe.SAdd(ctx, allBatches, b.member())
	if !b.Ended() {
		pipe.SAdd(ctx, unfinishedBatches, b.member())
	}
	_, err = pipe.Exec(ctx)
	return b, err
}

// ARGV: the enqueuer, how many chunks it has sent, whether it stays.
var beatScript = ledgerScript(`
if get('sealed') or get('cancelled') or ARGV[4] == '0' then
	redis.call('HDEL', meta, 'beat:' .. ARGV[2])
else
	redis.call('HSET', meta, 'beat:' .. ARGV[2], now())
	settle()
end
local sent = math.min(tonumber(ARGV[3]), count('chunks'))
if sent > count('sent') then redis.call('HSET', meta, 'sent', sent) end
return {'ok'}`)

// Beat tells that an enqueuer is alive, or with stays false, that it has left.
// Each has a field of its own, so one that is refused leaves no trace.
func (s *Store) Beat(ctx context.Context, ref Ref, enqueuer string, sent int, stays bool) error {
	return s.do(ctx, beatScript, ref, enqueuer, sent, stays)
}

// ARGV: the first chunk's number, then each chunk's digest, grids and size.
// Returns each chunk's entry in open, or ” if it is committed.
//
// Known chunks come before new ones, so nothing is added before all digests agree.
// An open chunk takes the data that waits for it, if any, under ':new'.
var admitScript = ledgerScript(`
if get('cancelled') then return {'cancelled'} end
local chunk, chunks, reply = tonumber(ARGV[2]), count('chunks'), {'ok'}
if chunk > chunks then return {'lost'} end
for i = 3, #ARGV, 3 do
	if chunk < chunks then
		local known = redis.call('HGET', digests, chunk) or ''
		if string.sub(known, 1, #ARGV[i]) ~= ARGV[i] then return {'mismatch'} end
	elseif get('sealed') then
		return {'mismatch'}
	else
		redis.call('HSET', digests, chunk, ARGV[i] .. ' ' .. count('total'))
		redis.call('HSET', open, chunk, '0 0 ' .. ARGV[i + 2] .. ' ' .. now())
		add('chunks', 1)
		add('total', ARGV[i + 1])
		add('backlog', ARGV[i + 2])
	end
	local entry = redis.call('HGET', open, chunk)
	if entry and redis.call('EXISTS', data(chunk) .. ':new') == 1 then redis.call('RENAME', data(chunk) .. ':new', data(chunk)) end
	reply[#reply + 1] = entry or ''
	chunk = chunk + 1
end
if chunk > chunks then settle() end
return reply`)

// Admit records consecutive chunks and stores their data, or checks them against
// those on record. It returns the ones that are not committed.
//
// The data goes beside the script, in one transaction, and never through it or
// through asynq's: Lua costs Redis several times what SET and GET do.
func (s *Store) Admit(ctx context.Context, b *Batch, chunks []task.Packed) ([]OpenChunk, error) {
	tx, args := s.rdb.TxPipeline(), []any{b.Generation, chunks[0].Number}
	var waiting []string
	for _, c := range chunks {
		args = append(args, c.Digest, c.Count, len(c.Data))
		if _, failed := b.Failures[c.Number]; failed || c.Number >= b.Chunks {
			waiting = append(waiting, b.chunk(c.Number)+":new")
			tx.Set(ctx, waiting[len(waiting)-1], c.Data, 0)
		}
	}
	admit := admitScript.Eval(ctx, tx, b.scriptKeys(), args...) // by its text, since NOSCRIPT could not be retried here
	if len(waiting) > 0 {
		tx.Unlink(ctx, waiting...)
	}
	if cmds, err := tx.Exec(ctx); err != nil {
		for _, cmd := range cmds {
			if cause := cmd.Err(); cause != nil && !redis.IsExecAbortError(cause) {
				return nil, cause // EXECABORT does not say why
			}
		}
		return nil, err
	}
	entries, err := results(admit)
	var open []OpenChunk
	for i, entry := range entries {
		if entry != "" {
			open = append(open, parseOpen(chunks[i].Number, entry))
		}
	}
	return open, err
}

// ARGV: the number of chunks.
var sealScript = ledgerScript(`
if get('cancelled') then return {'cancelled'} end
local chunks = tonumber(ARGV[2])
if chunks > count('chunks') then return {'lost'} end
if chunks < count('chunks') then return {'mismatch'} end
if not get('sealed') then
	redis.call('HSET', meta, 'sealed', 1, 'sent', chunks)
	settle()
end
return {'ok'}`)

// Seal ends a batch's input, once all its chunks have been sent.
func (s *Store) Seal(ctx context.Context, ref Ref, chunks int) error {
	return s.do(ctx, sealScript, ref, chunks)
}
