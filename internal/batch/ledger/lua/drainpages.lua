-- Frees pages, and notes which one their reader needs next.
-- ARGV  that page's shard and number, then the fields of the pages to free
-- After a delete, Redis lets a script write even when it is full.
call('HDEL', rows, 'none')
for i = 4, #ARGV do dropPage(ARGV[i]) end
call('HSET', meta, 'drained', ARGV[2] .. ' ' .. ARGV[3])
return {'ok'}
