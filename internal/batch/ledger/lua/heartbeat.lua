-- Notes that an enqueuer is alive, or has left. Each has a field of its own, so one
-- that is refused leaves no trace.
-- ARGV  the enqueuer, how many chunks it has sent, 'alive' or 'left'
local beat, sent = 'beat:' .. ARGV[2], math.min(tonumber(ARGV[3]), count('chunks'))

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', meta, beat)
if get('sealed') or get('cancelled') then return {'ok'} end
if ARGV[4] == 'alive' then set(beat, now()) end
if sent > count('sent') then set('sent', sent) end
save()
return {'ok'}
