-- Notes that a worker is alive, and elects the one that sweeps. That one prunes the dead.
-- KEYS     workers, sweeper
-- ARGV     the worker's ID, its JSON, how many milliseconds a silent worker counts as alive
-- Returns  1 to the worker that is to sweep
local workers, sweeper, id, life = KEYS[1], KEYS[2], ARGV[1], ARGV[3]

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', workers, id)
call('HSET', workers, id, text(now()) .. ' ' .. ARGV[2])
if (call('GET', sweeper) or id) ~= id then return 0 end
call('SET', sweeper, id, 'PX', life)

local all, oldest = call('HGETALL', workers), now() - life
for i = 1, #all, 2 do
	if tonumber(string.match(all[i + 1], '^%d+') or '0') < oldest then call('HDEL', workers, all[i]) end
end
return 1
