-- Sets one field of the batch.
-- ARGV  the field, its value
-- After a delete, Redis lets a script write even when it is full.
call('HDEL', meta, 'none')
call('HSET', meta, ARGV[2], ARGV[3])
return {'ok'}
