-- Records consecutive tasks as waiting, or checks them against those on record. A task may take the
-- input that has been put beside its key, under ':new'.
-- Args     first: the first task's number
--          tasks: a line for each, with its digest, the last task of its file, and its words
-- Returns  the tasks whose input is missing
local number, known = tonumber(args.first), count('tasks')
if number > known then return {'lost'} end

local function admit(digest, last, task)
	call('HSET', digests, number, digest)
	add('tasks', 1)
	if isVoid(number, last) then
		markVoid(number, task.input)
		add('closed', 1)
		return
	end
	task.state, task.admitted = 'waiting', now()
	writeTask(number, task)
	add('total', task.grids)
	add('backlog', task.bytes)
	add('owed', task.owed)
end

-- takeInput reports whether the task has its input. Another try may spell the files' names differently, and
-- would then cut other pages. So only a task that has failed before its first page gives up the input that it has.
local function takeInput(task, offered)
	local key = inputKey(number)
	local hasInput = call('EXISTS', key) == 1
	local mayReplace = task.state == 'failed' and task.pages == 0
	if (hasInput and not mayReplace) or call('EXISTS', key .. ':new') == 0 then return hasInput end
	call('RENAME', key .. ':new', key)
	if task.payload ~= offered.payload then
		task.payload = offered.payload
		writeTask(number, task)
	end
	return true
end

local reply = {'ok'}
for digest, last, words in string.gmatch(args.tasks, '(%S+) (%S+) ([^\n]*)') do
	-- Known tasks come before new ones, so nothing is added before all digests agree.
	if number < known then
		if call('HGET', digests, number) ~= digest then return {'mismatch'} end
	elseif get('sealed') then
		return {'mismatch'}
	else
		admit(digest, last, parseWords(words))
	end
	local task = readTask(number)
	if task and not takeInput(task, parseWords(words)) then table.insert(reply, text(number)) end
	number = number + 1
end
if next(changed) then save() end
return reply
