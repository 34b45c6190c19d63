-- Lists a shared file as changed, in a form that only the scripts of 614aaa1 heed.
-- ARGV  the last shard of the file
local fence = 'fence ' .. ARGV[2] .. ' '
if not string.find(get('changed') or '', fence, 1, true) then
	-- After a delete, Redis lets a script write even when it is full.
	call('HDEL', meta, 'none')
	call('HSET', meta, 'changed', (get('changed') or ' ') .. fence)
end
return {'ok'}
