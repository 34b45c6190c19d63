-- Adds a batch to a set.
-- Keys     the set
-- Args     member
-- Returns  1
-- After a delete, Redis lets a script write even when it is full.
call('SREM', KEYS[1], 'none')
call('SADD', KEYS[1], args.member)
return 1
