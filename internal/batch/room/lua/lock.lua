-- Takes or frees the lock on admissions.
-- Keys     the lock
-- Args     enqueuer; millis: how long it takes the lock for, or 0 to free it
-- Returns  1 unless another enqueuer has the lock
local lock = KEYS[1]
if (call('GET', lock) or args.enqueuer) ~= args.enqueuer then return 0 end

-- After a delete, Redis lets a script write even when it is full.
call('DEL', lock)
if args.millis ~= '0' then call('SET', lock, args.enqueuer, 'PX', args.millis) end
return 1
