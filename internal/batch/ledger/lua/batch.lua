-- What every script on one batch begins with.
-- Keys     those that are named below, and one that never exists
-- Args     generation
-- Returns  a list: 'ok' and the script's results, or the name of a refusal
local meta, open, waiting, sent, digests, rows, invalid = unpack(KEYS)

local function inputKey(number) return meta .. ':' .. args.generation .. ':input:' .. text(number) end

local function pageField(number, page) return text(number) .. '.' .. text(page) end

local function pageKey(field) return meta .. ':' .. args.generation .. ':page:' .. field end

-- allKeys returns the batch's keys, but for the input of its open tasks. Each page has a key, and a field in rows.
local function allKeys()
	local keys = {meta, open, waiting, sent, digests, rows, invalid}
	if call('TYPE', rows).ok ~= 'hash' then return keys end
	for _, field in ipairs(call('HKEYS', rows)) do
		if string.find(field, '.', 1, true) then table.insert(keys, pageKey(field)) end
	end
	return keys
end

local function dropPage(field)
	call('UNLINK', pageKey(field))
	call('HDEL', rows, field)
	call('ZREM', invalid, field)
end

-- Tallies and open tasks are stored as words, such as 'done=3 cached=1'. A word that is absent is 0.
local absentIsZero = {__index = function() return 0 end}

local function parseWords(stored)
	local words = setmetatable({}, absentIsZero)
	for name, value in string.gmatch(stored, '(%S+)=(%S+)') do words[name] = tonumber(value) or value end
	return words
end

local function formatWords(words)
	local list = {}
	for name, value in pairs(words) do
		if value ~= 0 then table.insert(list, name .. '=' .. text(value)) end
	end
	return table.concat(list, ' ')
end

-- readTally returns what a task's commits have added to the batch's counters.
local function readTally(number) return parseWords(call('HGET', rows, text(number) .. ':tally') or '') end

-- Fields of meta are changed in memory, and save writes their new values with one command.
-- Redis can replay the first half of a script from a torn append-only file. This way no
-- counter is then half moved, or moved twice.
local fields, changed = {}, {}

local function get(field)
	if fields[field] == nil then fields[field] = call('HGET', meta, field) end
	return fields[field]
end

local function count(field) return tonumber(get(field) or '0') end

local function set(field, value)
	fields[field] = value
	changed[field] = true
end

local function add(field, n)
	if n ~= 0 then set(field, count(field) + n) end
end

local function isIdle() return count('tasks') == count('closed') and call('HLEN', open) == 0 end

-- save also notes when the batch ends. Only then does it get an expiry, since a
-- volatile-* policy may evict any key that has one.
local function save()
	local idle = isIdle()
	local ended = get('cancelled') or (idle and get('sealed'))
	if idle then
		set('backlog', 0)
		set('owed', 0)
	end
	if ended and not get('finished') then set('finished', now()) end
	set('touched', now())

	local words = {}
	for field in pairs(changed) do
		table.insert(words, field)
		table.insert(words, fields[field])
	end
	call('HSET', meta, unpack(words))

	if ended and count('ttl') > 0 then
		for _, key in ipairs(allKeys()) do call('PEXPIRE', key, get('ttl')) end
	elseif call('PTTL', meta) >= 0 then
		for _, key in ipairs(allKeys()) do call('PERSIST', key) end
	end
end

if get('gen') ~= args.generation then return {'unknown'} end

