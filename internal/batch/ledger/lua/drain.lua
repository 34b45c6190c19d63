-- Frees the rows of a chunk. Their tally stays, for a repair.
-- ARGV  the chunk, its tally
if call('HDEL', rows, ARGV[2]) == 1 then
	local ttl = call('PTTL', meta)
	call('HSET', rows, ARGV[2] .. ':tally', ARGV[3])
	if ttl > 0 then call('PEXPIRE', rows, ttl) end
	call('HSET', meta, 'drained', 1)
end
return {'ok'}
