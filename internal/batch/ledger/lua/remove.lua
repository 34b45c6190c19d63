-- Deletes a batch's keys, but for the input of open tasks, which a cancel deletes.
-- The record goes last, so that a torn script can be repeated.
local keys = allKeys()
for i = #keys, 1, -1 do call('UNLINK', keys[i]) end
return {'ok'}
