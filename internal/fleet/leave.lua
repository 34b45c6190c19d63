-- Takes a worker off the list, and frees the place of the sweeper if it had that.
-- KEYS     workers, sweeper
-- ARGV     the worker's ID
-- Returns  1
call('HDEL', KEYS[1], ARGV[1])
if call('GET', KEYS[2]) == ARGV[1] then call('DEL', KEYS[2]) end
return 1
