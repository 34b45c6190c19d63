-- Notes that an enqueuer is alive, or has left. Each has a field of its own, so one
-- that is refused leaves no trace.
-- Args  enqueuer, is_alive
local beat = 'beat:' .. args.enqueuer
writeEvenIfFull(meta)
call('HDEL', meta, beat)
if get('sealed') or get('cancelled') then return {'ok'} end
if args.is_alive == '1' then set(beat, now()) end
save()
return {'ok'}
