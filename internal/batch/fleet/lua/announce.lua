-- Notes that a worker is alive, and elects the one that sweeps. That one prunes the dead.
-- Keys     workers, sweeper
-- Args     id; json: the worker; life: how many milliseconds a silent worker counts as alive
-- Returns  1 if the worker is to sweep
local workers, sweeper = unpack(KEYS)
writeEvenIfFull(workers)
call('HSET', workers, args.id, text(now()) .. ' ' .. args.json)
local function isAlive(entry) return tonumber(string.match(entry or '', '^%d+') or '0') >= now() - args.life end

-- The key's expiry is not relied on, since the embedded store has none.
local current = call('GET', sweeper) or args.id
if current ~= args.id and isAlive(call('HGET', workers, current)) then return 0 end
call('SET', sweeper, args.id, 'PX', args.life)

local all = call('HGETALL', workers)
for i = 1, #all, 2 do
	if not isAlive(all[i + 1]) then call('HDEL', workers, all[i]) end
end
return 1
