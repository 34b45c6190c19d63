-- Makes a batch, unless one has that name.
-- Keys     meta
-- Args     enqueuer; all the others become fields of the record
-- Returns  the generation of the batch that has the name
local meta = KEYS[1]
if call('EXISTS', meta) == 0 then
	local fields = {'created', now(), 'beat:' .. args.enqueuer, now()}
	args.enqueuer = nil
	for name, value in pairs(args) do
		table.insert(fields, name)
		table.insert(fields, value)
	end
	call('HSET', meta, unpack(fields))
end
return call('HGET', meta, 'gen') or ''
