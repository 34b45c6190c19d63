-- Notes that a shard has no task, until there is room for its rows.
-- ARGV  the shard, the attempt of the task that gives it up
local entry = openEntry(ARGV[2])
-- A task can run before the ledger has noted it.
if entry and entry.attempt <= tonumber(ARGV[3]) then
	entry.attempt, entry.place = ARGV[3], 'parked'
	-- After a delete, Redis lets a script write even when it is full.
	call('HDEL', rows, 'none')
	call('HSET', open, ARGV[2], entryText(entry))
end
return {'ok'}
