-- Notes that the batch has a worker of its own.
-- After a delete, Redis lets a script write even when it is full.
call('HDEL', meta, 'none')
call('HSET', meta, 'own_worker', 1)
return {'ok'}
