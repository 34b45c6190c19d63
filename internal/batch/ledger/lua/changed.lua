-- Notes that a shared file has changed, or forgets all such notes.
-- ARGV  the last shard of the file, or '' to forget
if ARGV[2] == '' then
	call('HDEL', meta, 'changed')
elseif not hasChanged(ARGV[2]) then
	call('HSET', meta, 'changed', (get('changed') or ' ') .. ARGV[2] .. ' ')
end
return {'ok'}
