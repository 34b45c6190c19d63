-- Notes that a file has changed.
-- Args  last: the last task of the file
if not hasChanged(args.last) then
	writeEvenIfFull(meta)
	call('HSET', meta, 'changed', (get('changed') or ' ') .. args.last .. ' ')
end
return {'ok'}
