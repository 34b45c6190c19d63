-- What every script on one batch begins with.
-- KEYS     meta, open, digests, rows, invalid, and one that never exists
-- ARGV[1]  the generation; the script's own arguments follow
-- Returns  a list: 'ok' and the script's results, or the name of a refusal
local meta, open, digests, rows, invalid = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]

local function data(chunk) return meta .. ':' .. ARGV[1] .. ':chunk:' .. text(chunk) end

local function pageKey(field) return meta .. ':' .. ARGV[1] .. ':page:' .. field end

-- allKeys returns the batch's keys, but for the data of its open chunks. Each page of a shard has a key, and a field in rows.
local function allKeys()
	local keys = {meta, open, digests, rows, invalid}
	if call('HGET', meta, 'version') ~= '2' or call('TYPE', rows).ok ~= 'hash' then return keys end
	for _, field in ipairs(call('HKEYS', rows)) do
		if string.find(field, '.', 1, true) then table.insert(keys, pageKey(field)) end
	end
	return keys
end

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

local function add(field, n) set(field, count(field) + n) end

-- addTally adds the counters of a text such as 'done=3 cached=1'.
local function addTally(tally)
	for field, n in string.gmatch(tally, '(%S+)=(%d+)') do add(field, tonumber(n)) end
end

-- save also notes when the batch ends. Only then does it get an expiry, since a
-- volatile-* policy may evict any key that has one.
local function save()
	local idle = count('chunks') == count('committed') and call('HLEN', open) == 0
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

-- openEntry returns what is noted of an open chunk, or nil. Only a shard has input and a place.
local function openEntry(chunk)
	local stored = call('HGET', open, chunk)
	if not stored then return nil end
	local w = {}
	for word in string.gmatch(stored, '%S+') do table.insert(w, tonumber(word) or word) end
	return {attempt = w[1], stalls = w[2], bytes = w[3], admitted = w[4], owed = w[5] or 0, input = w[6] or 0, place = w[7] or 'own'}
end

local function entryText(e)
	local words = {text(e.attempt), text(e.stalls), text(e.bytes), text(e.admitted), text(e.owed), text(e.input), e.place}
	return table.concat(words, ' ')
end

-- A chunk that waits for its turn is parked, and its first task is going to be attempt 0.
local function newEntry(bytes, owed, input, waits)
	local attempt, place = 0, 'own'
	if waits then attempt, place = -1, 'parked' end
	return entryText({attempt = attempt, stalls = 0, bytes = bytes, admitted = now(), owed = owed, input = input, place = place})
end

local function isByValue() return get('version') == '1' end
local function isShared() return get('version') == '2' end

local function hasDigest(chunk, digest)
	return string.sub(call('HGET', digests, chunk) or '', 1, #digest) == digest
end

if get('generation') ~= ARGV[1] then return {'unknown'} end

