-- Takes or ends an enqueuer's turn.
-- KEYS     the turn
-- ARGV     the enqueuer; how many milliseconds it takes the turn for, or 0 to end it
-- Returns  1 unless another enqueuer has the turn
if (call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end

-- After a delete, Redis lets a script write even when it is full.
call('DEL', KEYS[1])
if ARGV[2] ~= '0' then call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
