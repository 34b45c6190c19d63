-- Takes a worker off the list, and frees its places as a sweeper.
-- KEYS     workers, then the sweeper of each format
-- ARGV     the worker's ID
-- Returns  1
call('HDEL', KEYS[1], ARGV[1])
for i = 2, #KEYS do
	if call('GET', KEYS[i]) == ARGV[1] then call('DEL', KEYS[i]) end
end
return 1
