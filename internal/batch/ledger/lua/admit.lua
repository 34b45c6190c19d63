-- Records consecutive chunks, or checks them against those on record. An open chunk
-- takes the data that waits for it under ':new', if there is any.
-- ARGV     the first chunk's number and its first row; then for each chunk, its digest,
--          its grids, its size, the size of the rows that it will become, and for a shard,
--          its bytes of input and the last shard of its file
-- Returns  for each chunk: '' if it is committed, 'nodata' if its data is missing, else its entry
if get('cancelled') then return {'cancelled'} end
local chunk, firstRow, known = tonumber(ARGV[2]), tonumber(ARGV[3]), count('chunks')
if chunk > known then return {'lost'} end

local reply = {'ok'}
for i = 4, #ARGV, 6 do
	local digest, grids, bytes, owed = ARGV[i], tonumber(ARGV[i + 1]), tonumber(ARGV[i + 2]), tonumber(ARGV[i + 3])
	local input, last = tonumber(ARGV[i + 4]), ARGV[i + 5]
	-- Known chunks come before new ones, so nothing is added before all digests agree.
	if chunk < known then
		if not hasDigest(chunk, digest) then return {'mismatch'} end
	elseif get('sealed') then
		return {'mismatch'}
	elseif isShared() and isVoid(chunk, last) then
		call('HSET', digests, chunk, digest .. ' 0')
		markVoid(chunk, input)
		add('chunks', 1)
		add('committed', 1)
	else
		call('HSET', digests, chunk, digest .. ' ' .. text(firstRow))
		call('HSET', open, chunk, newEntry(bytes, owed, input, not isByValue()))
		add('chunks', 1)
		add('backlog', bytes)
		add('owed', owed)
	end

	local entry = call('HGET', open, chunk) or ''
	if entry ~= '' and call('EXISTS', data(chunk) .. ':new') == 1 then
		call('RENAME', data(chunk) .. ':new', data(chunk))
	elseif entry ~= '' and call('EXISTS', data(chunk)) == 0 then
		entry = 'nodata'
	end
	table.insert(reply, entry)
	chunk, firstRow = chunk + 1, firstRow + grids
end

-- The enqueuer's own count also mends a total that a torn write left wrong.
if isByValue() and chunk == count('chunks') and firstRow ~= count('total') then set('total', firstRow) end
if next(changed) then save() end
return reply
