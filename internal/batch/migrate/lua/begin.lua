-- Locks the older releases out, whose scripts ask for 'generation', and converts the open tasks.
-- Args     max_header: what a payload of format 1 takes at most; answer_size: what a row takes at least
-- Returns  how many tasks the batch has
call('HSET', meta, 'version', format .. '>4', 'old_generation', args.generation)
call('HDEL', meta, 'generation')

local function firstRow(number) return tonumber(string.match(call('HGET', digests, number) or '', ' (%d+)$') or '') end

-- gridsOf is 0 if they are not known.
local function gridsOf(number)
	local first, after = firstRow(number), firstRow(number + 1)
	if number + 1 == count('chunks') then after = count('total') end
	if format ~= '1' or not first or not after then return 0 end
	return math.max(after - first, 0)
end

local function convert(number, stored)
	local old = {}
	for word in string.gmatch(stored, '%S+') do table.insert(old, word) end
	local grids = gridsOf(number)
	local task = {
		state = get('failed:' .. text(number)) and 'failed' or 'waiting',
		stalls = old[2], bytes = old[3], admitted = old[4], input = old[6] or 0, grids = grids,
		owed = old[5] or grids * args.answer_size,
		payload = format == '1' and args.max_header or old[3],
		pages = countIn(call('HGET', rows, text(number) .. ':tally'), 'pages'),
	}
	local oldInput = prefix .. 'chunk:' .. text(number)
	if call('EXISTS', oldInput) == 1 then call('RENAME', oldInput, prefix .. 'input:' .. text(number)) end
	if task.state == 'waiting' and not get('cancelled') then call('ZADD', waiting, number, number) end
	local words = {}
	for name, value in pairs(task) do table.insert(words, name .. '=' .. text(value)) end
	call('HSET', open, number, table.concat(words, ' '))
end

local all = call('HGETALL', open)
for i = 1, #all, 2 do
	if not string.find(all[i + 1], '=', 1, true) then convert(tonumber(all[i]), all[i + 1]) end
end
return math.max(count('chunks'), call('HLEN', digests))
