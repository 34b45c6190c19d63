-- Makes a batch, unless one has that name.
-- KEYS     meta
-- ARGV     the enqueuer, then fields and their values
-- Returns  the generation of the batch that has the name
if call('EXISTS', KEYS[1]) == 0 then
	call('HSET', KEYS[1], 'created', now(), 'beat:' .. ARGV[1], now(), unpack(ARGV, 2))
end
return call('HGET', KEYS[1], 'generation') or ''
