-- Marks a chunk as failed, unless it has been committed or copied since it was read.
-- ARGV     the chunk, its attempt as last read, the cause, whether that is that the roots differ
-- Returns  'failed' if it did
local entry = openEntry(ARGV[2])
if not entry or entry.attempt > tonumber(ARGV[3]) then return {'ok'} end
-- A task can run before the ledger has noted it. That note must not clear this failure.
if entry.attempt < tonumber(ARGV[3]) then
	entry.attempt, entry.place = ARGV[3], 'own'
	call('HSET', open, ARGV[2], entryText(entry))
end
call('HSET', meta, 'failed:' .. ARGV[2], ARGV[4], 'roots_differ', ARGV[5])
return {'ok', 'failed'}
