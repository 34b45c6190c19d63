-- Counts a batch again from the tallies of its tasks. One that has a closing is closed, and any other is open.
-- Args  lost: the cause of failure for a task that was neither
local tasks = 0
while call('HEXISTS', digests, tasks) == 1 do tasks = tasks + 1 end

-- Without its digest a task must be admitted again, and so must all after it.
if tasks < count('tasks') then call('HDEL', meta, 'sealed') end
call('HDEL', meta, 'finished')
for _, key in ipairs({digests, open, rows}) do
	for _, field in ipairs(call('HKEYS', key)) do
		local number = tonumber(string.match(field, '^%d+') or '-1')
		if number >= tasks then
			call('HDEL', key, field)
			dropPage(field)
			dropTask(number)
		end
	end
end

for _, field in ipairs(call('HKEYS', meta)) do
	local sort, which = string.match(field, '^(%a+):(.*)')
	if sort == 'outcome' or sort == 'rotations' then set(field, 0) end
	if sort == 'failed' and tonumber(which) >= tasks then clearFailure(which) end
end
local counters = {
	'closed', 'backlog', 'owed', 'pages', 'total', 'done', 'cached', 'invalid', 'mismatched', 'narrow',
	'bytes_done', 'files_done', 'skipped', 'cache_failed', 'cache_full',
}
for _, field in ipairs(counters) do set(field, 0) end
set('commits', call('HGET', rows, 'commits') or 0)
set('tasks', tasks)

for number = 0, tasks - 1 do
	local tally, task = readTally(number), readTask(number)
	for name, n in pairs(tally) do add(name, n) end
	if call('HEXISTS', rows, number) == 1 then
		dropTask(number)
		add('closed', 1)
	else
		if not task then
			task = parseWords('state=failed admitted=' .. text(now()))
			call('HSET', meta, 'failed:' .. text(number), args.lost)
		end
		task.pages = tally.pages
		writeTask(number, task)
		add('total', task.grids)
		add('backlog', task.bytes)
		add('owed', task.owed)
	end
end
if get('attended') and not isIdle() then call('HDEL', meta, 'sealed') end
save()
return {'ok'}
