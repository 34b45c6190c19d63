-- Notes that a worker is alive, and elects the one that sweeps. That one prunes the dead.
-- Keys     workers, sweeper
-- Args     id; json: the worker; life: how many milliseconds a silent worker counts as alive
-- Returns  1 if the worker is to sweep
local workers, sweeper = unpack(KEYS)
writeEvenIfFull(workers)
call('HSET', workers, args.id, text(now()) .. ' ' .. args.json)
if (call('GET', sweeper) or args.id) ~= args.id then return 0 end
call('SET', sweeper, args.id, 'PX', args.life)

local all, oldest = call('HGETALL', workers), now() - args.life
for i = 1, #all, 2 do
	if tonumber(string.match(all[i + 1], '^%d+') or '0') < oldest then call('HDEL', workers, all[i]) end
end
return 1
