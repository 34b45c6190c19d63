-- Notes that a worker is alive, and elects the one that sweeps each format. That one prunes the dead.
-- KEYS     workers, then the sweeper of each format
-- ARGV     the worker's ID, its JSON, how many milliseconds a silent worker counts as alive
-- Returns  the formats that the worker is to sweep
local workers, id, life = KEYS[1], ARGV[1], ARGV[3]

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', workers, id)
call('HSET', workers, id, text(now()) .. ' ' .. ARGV[2])

local formats = {}
for format = 1, #KEYS - 1 do
	local sweeper = KEYS[format + 1]
	if (call('GET', sweeper) or id) == id then
		call('SET', sweeper, id, 'PX', life)
		table.insert(formats, format)
	end
end
if #formats == 0 then return formats end

local all, oldest = call('HGETALL', workers), now() - life
for i = 1, #all, 2 do
	if tonumber(string.match(all[i + 1], '^%d+') or '0') < oldest then call('HDEL', workers, all[i]) end
end
return formats
