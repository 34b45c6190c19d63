-- Notes a chunk's new task, and clears its failure.
-- ARGV  the chunk, its attempt as last read, its new attempt, stalls and place
local entry = openEntry(ARGV[2])
if entry and entry.attempt == tonumber(ARGV[3]) then
	entry.attempt, entry.stalls, entry.place = ARGV[4], ARGV[5], ARGV[6]
	call('HDEL', meta, 'failed:' .. ARGV[2])
	call('HSET', open, ARGV[2], entryText(entry))
end
return {'ok'}
