-- Lists the lowest waiting tasks that the batch's window has places for.
-- Args     most: how many to list; at_least: how many to list even if the window is full
-- Returns  the number, words and payload of each
if get('halted') or count('window') == 0 then return {'ok'} end
local places = math.max(count('window') - call('SCARD', sent), tonumber(args.at_least))
local lowest = call('ZRANGE', waiting, 0, math.min(math.max(places, 1), tonumber(args.most)) - 1)

-- The window may be full of later tasks that wait for the room which only this one's reader can make.
local readersTask = string.match(get('drained') or '', '%d+')
if places == 0 and lowest[1] ~= readersTask then return {'ok'} end

local reply = {'ok'}
for _, number in ipairs(lowest) do
	local task = readTask(number)
	if task and task.state == 'waiting' then
		table.insert(reply, number)
		table.insert(reply, formatWords(task))
		table.insert(reply, payloadOf(number, task))
	else
		call('ZREM', waiting, number)
	end
end
return reply
