-- Takes a worker off the list, and frees its place as the sweeper.
-- Keys     workers, sweeper
-- Args     id
-- Returns  1
local workers, sweeper = unpack(KEYS)
call('HDEL', workers, args.id)
if call('GET', sweeper) == args.id then call('DEL', sweeper) end
return 1
