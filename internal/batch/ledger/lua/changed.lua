-- Notes that a shared file has changed, or forgets all such notes. Fences stay.
-- ARGV  the last shard of the file, or '' to forget
if ARGV[2] == '' then
	local fences = ' '
	for fence in string.gmatch(get('changed') or '', 'fence %d+ ') do fences = fences .. fence end
	call('HDEL', meta, 'changed')
	if fences ~= ' ' then call('HSET', meta, 'changed', fences) end
elseif not hasChanged(ARGV[2]) then
	call('HSET', meta, 'changed', (get('changed') or ' ') .. ARGV[2] .. ' ')
end
return {'ok'}
