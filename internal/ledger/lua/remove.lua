-- Deletes a batch's keys, but for the data of open chunks, which a cancel deletes.
call('UNLINK', unpack(KEYS))
return {'ok'}
