-- Sets how many of the batch's tasks may be sent at a time.
-- Args  window
writeEvenIfFull(meta)
call('HSET', meta, 'window', args.window)
return {'ok'}
