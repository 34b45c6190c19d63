-- Converts the record, with one command, which lets format 4 in.
-- Returns  1
local tasks = count('chunks')
local new = {
	version = 4, gen = args.generation, tasks = tasks, closed = count('committed'),
	kind = ({'grids', 'files', 'folder'})[tonumber(format)],
	window = format == '1' and 4096 or math.max(count('slots'), 1),
}

if format == '1' then
	new.pages = new.closed
	-- The first release counted neither mismatches nor the rows that are owed.
	new.mismatched, new.owed = 0, 0
	for number = 0, tasks - 1 do
		new.mismatched = new.mismatched + countIn(call('HGET', rows, text(number) .. ':tally'), 'mismatched')
	end
	new.mismatched = math.max(new.mismatched, count('mismatched'))
	for _, words in ipairs(call('HVALS', open)) do new.owed = new.owed + countIn(words, 'owed') end
end

-- Format 1 noted only that some rows were drained. The reader needs the first that are not.
if get('drained') == '1' then
	local first = 0
	while call('HEXISTS', rows, first) == 1 and call('HEXISTS', rows, text(first) .. '.0') == 0 do first = first + 1 end
	new.drained = text(first) .. ' 0'
end

-- A fence was a file that only workers of format 2 were to take for changed.
if get('changed') then new.changed = (string.gsub(get('changed'), 'fence %d+ ', '')) end

local fields = {}
for name, value in pairs(new) do
	table.insert(fields, name)
	table.insert(fields, value)
end
call('HSET', meta, unpack(fields))
call('HDEL', meta, 'old_generation', 'chunks', 'committed', 'slots', 'sent', 'compared', 'own_worker')
return 1
