-- Stops a batch that has not ended, and deletes the input of its open tasks.
if get('cancelled') or (get('sealed') and isIdle()) then return {'ok'} end

writeEvenIfFull(meta)
call('HDEL', meta, 'finished')
for _, number in ipairs(call('HKEYS', open)) do call('UNLINK', inputKey(number)) end
set('cancelled', 1)
save()
return {'ok'}
