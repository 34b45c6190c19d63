-- Stops a batch that has not ended, and deletes the data of its open chunks.
if get('cancelled') then return {'ok'} end
if get('sealed') and count('chunks') == count('committed') and call('HLEN', open) == 0 then return {'ok'} end

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', meta, 'finished')
for _, chunk in ipairs(call('HKEYS', open)) do call('UNLINK', data(chunk)) end
set('cancelled', 1)
save()
return {'ok'}
