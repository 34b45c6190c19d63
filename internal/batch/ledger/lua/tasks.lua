-- What the scripts that move tasks have in common. It follows batch.lua.
if get('cancelled') then return {'cancelled'} end

-- readTask returns an open task, or nil.
local function readTask(number)
	local stored = call('HGET', open, number)
	return stored and parseWords(stored) or nil
end

-- readUnmovedTask returns the task that args name, unless it has left their attempt, or their state if they have one.
-- Their attempt may be later than the ledger's, after a failover has set the ledger back.
local function readUnmovedTask()
	local task = readTask(args.task)
	if not task or task.attempt > tonumber(args.attempt) then return nil end
	if args.state ~= '' and args.state ~= task.state then return nil end
	task.attempt = tonumber(args.attempt)
	return task
end

local function clearDeclined(number)
	if get('attended') then call('HDEL', meta, 'declined:' .. text(number)) end
end

-- writeTask stores a task, and lists it by its state. After a torn script, waiting may list a task
-- too many and sent one too few. Neither holds the batch up.
local function writeTask(number, task)
	call('SREM', sent, number)
	if task.state == 'waiting' then call('ZADD', waiting, number, number) end
	call('HSET', open, number, formatWords(task))
	if task.state ~= 'waiting' then call('ZREM', waiting, number) end
	if task.state == 'sent' then call('SADD', sent, number) end
	if task.state ~= 'declined' then clearDeclined(number) end
end

local function clearFailure(number)
	if get('halted') == text(number) then call('HDEL', meta, 'halted') end
	call('HDEL', meta, 'failed:' .. text(number))
end

-- dropTask deletes all that only an open task has.
local function dropTask(number)
	call('SREM', sent, number)
	call('HDEL', open, number)
	call('ZREM', waiting, number)
	clearFailure(number)
	clearDeclined(number)
	call('DEL', inputKey(number))
end

-- payloadOf returns what a task carries through its queue, or '' if its input is gone.
local function payloadOf(number, task)
	if call('TYPE', inputKey(number)).ok ~= 'string' then return '' end
	return call('GETRANGE', inputKey(number), 0, task.payload - 1)
end

-- isVoid reports whether an earlier range reads the rest of a task's file. last is that file's last task.
local function isVoid(number, last)
	local reader = call('HGET', rows, 'void:' .. last)
	return reader and tonumber(reader) < number
end

local function markVoid(number, inputBytes)
	call('HSET', rows, number, '0 0 0 0', text(number) .. ':tally', 'bytes_done=' .. text(inputBytes))
	add('bytes_done', inputBytes)
end

-- hasChanged is for the file whose last task this is.
local function hasChanged(last) return string.find(get('changed') or '', ' ' .. last .. ' ', 1, true) ~= nil end

