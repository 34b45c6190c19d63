-- Stores a task's next page, if it has one, and moves the counters. A closing closes the task.
-- Args     task, digest, and last: the last task of its file
--          page: its number; rows, or rows_key: a key that has them; has_invalid; counts: as words
--          bytes_read: of the task's input; takes_rest: the later ranges of its file are void
--          closing, or ''; force: write even to a full Redis
-- Returns  'first' if this call made the commit, 'known' if an earlier one did, 'closed' if the task
--          takes no more, 'gap' if Redis has lost the pages before it, 'changed' if a worker has seen
--          its file change, 'nokey' if rows_key is not there
local number, page, last = tonumber(args.task), tonumber(args.page), tonumber(args.last)
local task = readTask(number)
-- The digest keeps out a task whose admission a failover lost.
if not task or call('HGET', digests, number) ~= args.digest or call('HEXISTS', rows, number) == 1 then return {'ok', 'closed'} end
local tally = readTally(number)
if page < tally.pages then return {'ok', 'known'} end
if page > tally.pages then return {'ok', 'gap'} end
if hasChanged(args.last) then return {'ok', 'changed'} end
if args.rows_key and call('EXISTS', args.rows_key) == 0 then return {'ok', 'nokey'} end

if args.force == '1' then writeEvenIfFull(meta) end
-- The count in rows moves first and the one in meta last, so that a torn script shows.
call('HSET', rows, 'commits', (call('HGET', rows, 'commits') or 0) + 1)
add('commits', 1)

local function close(closing, itsTask)
	dropTask(closing)
	add('closed', 1)
	add('total', -itsTask.grids) -- its commits have counted them again
	add('backlog', -itsTask.bytes)
	add('owed', -itsTask.owed)
end

-- A void task began inside a value. It loses its rows, and counts as read.
local function makeVoid(later)
	local old, itsTask = readTally(later), readTask(later)
	for name, n in pairs(old) do add(name, -n) end
	markVoid(later, itsTask and itsTask.input or old.bytes_done)
	for p = 0, old.pages - 1 do dropPage(pageField(later, p)) end
	if itsTask then close(later, itsTask) end
end

-- A torn admission can leave a void task open, and tasks that only digests counts.
if isVoid(number, args.last) then
	makeVoid(number)
	save()
	return {'ok', 'closed'}
end
if args.takes_rest == '1' and last > number and not isVoid(number + 1, args.last) then
	for later = number + 1, math.min(last, call('HLEN', digests) - 1) do makeVoid(later) end
	call('HSET', rows, 'void:' .. args.last, number)
end

local step, field = parseWords(args.counts), pageField(number, page)
local newFields = {}
if args.rows_key then
	call('RENAME', args.rows_key, pageKey(field))
	call('PERSIST', pageKey(field))
elseif args.rows then
	call('SET', pageKey(field), args.rows)
end
if args.rows_key or args.rows then
	step.pages, newFields = 1, {field, tally.done}
	if args.has_invalid == '1' then call('ZADD', invalid, number * 1048576 + page, field) end
end

step.total, step.bytes_done = step.done, math.max(args.bytes_read - tally.bytes_done, 0)
for name, n in pairs(step) do
	tally[name] = tally[name] + n
	add(name, n)
end
if args.closing == '' then
	call('HSET', rows, args.task .. ':tally', formatWords(tally), unpack(newFields))
	task.pages, task.stalls = tally.pages, 0 -- it makes progress, so it is not what kills its workers
	call('HSET', open, number, formatWords(task))
else
	call('HSET', rows, args.task .. ':tally', formatWords(tally), number, args.closing, unpack(newFields))
	close(number, task)
end
save()
return {'ok', 'first'}
