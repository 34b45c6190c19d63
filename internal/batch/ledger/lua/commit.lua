-- Stores a chunk's rows and moves the counters, unless that has been done.
-- ARGV     the chunk, its digest, its rows, whether some are invalid, its tally
-- Returns  'first' if this call made the commit
if get('cancelled') then return {'cancelled'} end
local chunk = ARGV[2]
local entry = openEntry(chunk)
-- The digest keeps out a task whose admission a failover lost.
if not entry or not hasDigest(chunk, ARGV[3]) then return {'ok'} end

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', open, chunk)
call('HSET', rows, chunk, ARGV[4])
if ARGV[5] == '1' then call('ZADD', invalid, chunk, chunk) end
call('HDEL', meta, 'failed:' .. chunk)
call('DEL', data(chunk))
addTally(ARGV[6])
add('committed', 1)
add('backlog', -entry.bytes)
add('owed', -entry.owed)
save()
return {'ok', 'first'}
