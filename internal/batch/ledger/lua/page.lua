-- Stores the next page of a shard and moves the counters. The last page closes the shard.
-- ARGV     the shard, its digest, the page's number, its rows or '', whether some are invalid,
--          its tally, how many bytes of the shard have been read; the last shard that this
--          one makes void, or ''; the shard's closing, or ''; whether to write even to a full
--          Redis; the key that holds the rows, if they are not given; the last shard of its file
-- Returns  'first' if this call stored the page, 'known' if an earlier one did, 'closed' if
--          the shard takes no more, 'gap' if Redis has lost the pages before it, 'nodata' if
--          the key is not there, 'changed' if a worker has seen its file change
if get('cancelled') then return {'cancelled'} end
local shard, page, closing = tonumber(ARGV[2]), tonumber(ARGV[4]), ARGV[10]
local entry = openEntry(shard)
if not entry or not hasDigest(shard, ARGV[3]) or call('HEXISTS', rows, shard) == 1 then return {'ok', 'closed'} end
local tally = readTally(shard)
if page < tally.pages then return {'ok', 'known'} end
if page > tally.pages then return {'ok', 'gap'} end
if hasChanged(ARGV[13]) then return {'ok', 'changed'} end
if ARGV[5] == '' and call('EXISTS', ARGV[12]) == 0 then return {'ok', 'nodata'} end

-- After a delete, Redis lets a script write even when it is full.
if ARGV[11] == '1' then call('HDEL', rows, 'none') end
-- The count in rows moves first and the one in meta last, so that a torn script shows.
call('HSET', rows, 'commits', (call('HGET', rows, 'commits') or 0) + 1)
add('commits', 1)

local function close(number)
	local closed = openEntry(number)
	if not closed then return end
	call('HDEL', open, number)
	call('HDEL', meta, 'failed:' .. text(number))
	call('DEL', data(number))
	add('committed', 1)
	add('backlog', -closed.bytes)
end

-- A void shard began inside a value. It loses its rows, and counts as read.
local function makeVoid(number)
	local old, bytes = readTally(number), (openEntry(number) or {}).input
	for field, n in pairs(old) do add(field, -n) end
	markVoid(number, bytes or old.bytes_done)
	for p = 0, old.pages - 1 do dropPage(pageField(number, p)) end
	close(number)
end

if ARGV[9] ~= '' and not isVoid(shard + 1, ARGV[9]) then
	for number = shard + 1, math.min(tonumber(ARGV[9]), count('chunks') - 1) do makeVoid(number) end
	call('HSET', rows, 'void:' .. ARGV[9], shard)
end

local firstRow = tally.done
local step = parseTally(ARGV[7])
step.pages, step.total = 1, step.done
step.bytes_done = math.max(ARGV[8] - tally.bytes_done, 0)
for field, n in pairs(step) do
	tally[field] = (tally[field] or 0) + n
	add(field, n)
end

local field = pageField(shard, page)
if ARGV[5] == '' then
	call('RENAME', ARGV[12], pageKey(field))
	call('PERSIST', pageKey(field))
else
	call('SET', pageKey(field), ARGV[5])
end
local words = {field, firstRow, text(shard) .. ':tally', tallyText(tally)}
if closing ~= '' then
	table.insert(words, shard)
	table.insert(words, closing)
end
if ARGV[6] == '1' then call('ZADD', invalid, shard * 1048576 + page, field) end
call('HSET', rows, unpack(words))
if closing ~= '' then
	close(shard)
elseif entry.stalls > 0 then
	entry.stalls = 0 -- it makes progress, so it is not what kills its workers
	call('HSET', open, shard, entryText(entry))
end
save()
return {'ok', 'first'}
