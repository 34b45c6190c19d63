-- Gives some tasks a digest alone, and those that are done a tally, a closing and any page.
-- Args     first and last: the tasks; tally<task> for each of format 1 that has its rows
-- Returns  1
local function isClosing(value) return #value < 100 and string.find(value, '^%d+ %d+ %d+ %d+$') ~= nil end

-- closeChunk is for format 1. stored is false if the rows have been drained.
local function closeChunk(number, stored, tally)
	local page, done = number .. '.0', text(countIn(tally, 'done'))
	local fields = {number, '1 ' .. done .. ' 0 0', number .. ':tally', tally .. ' pages=1 total=' .. done}
	if stored then
		call('SET', prefix .. 'page:' .. page, stored)
		keepExpiry(prefix .. 'page:' .. page)
		if countIn(tally, 'invalid') > 0 then
			call('ZADD', invalid, number * 1048576, page)
			keepExpiry(invalid)
		end
		table.insert(fields, page)
		table.insert(fields, 0)
	end
	call('ZREM', invalid, number)
	call('HSET', rows, unpack(fields))
end

for n = tonumber(args.first), tonumber(args.last) do
	local number = text(n)
	local digest = string.match(call('HGET', digests, number) or '', '^(%S+) ')
	if digest then call('HSET', digests, number, digest) end

	local stored, drainedTally = call('HGET', rows, number), call('HGET', rows, number .. ':tally')
	if format == '3' and stored and not isClosing(stored) then
		call('HSET', rows, number, '0 0 0 0', number .. ':tally', stored)
	elseif format == '1' and stored and not isClosing(stored) then
		closeChunk(number, stored, args['tally' .. number] or '')
	elseif format == '1' and not stored and drainedTally then
		closeChunk(number, false, drainedTally)
	end
end
return 1
