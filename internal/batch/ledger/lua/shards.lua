-- What the scripts that handle shards have in common. It follows batch.lua.

local function pageField(shard, page) return text(shard) .. '.' .. text(page) end

local function dropPage(field)
	call('UNLINK', pageKey(field))
	call('HDEL', rows, field)
	call('ZREM', invalid, field)
end

local function parseTally(stored)
	local tally = {pages = 0, done = 0, bytes_done = 0}
	for field, n in string.gmatch(stored, '(%S+)=(%d+)') do tally[field] = tonumber(n) end
	return tally
end

-- readTally returns what a shard's pages have added to the batch's counters.
local function readTally(shard) return parseTally(call('HGET', rows, text(shard) .. ':tally') or '') end

local function tallyText(tally)
	local pairsOfText = {}
	for field, n in pairs(tally) do table.insert(pairsOfText, field .. '=' .. text(n)) end
	return table.concat(pairsOfText, ' ')
end

-- isVoid reports whether an earlier range reads the rest of a shard's file. last is that file's last shard.
local function isVoid(shard, last)
	local reader = call('HGET', rows, 'void:' .. last)
	return reader and tonumber(reader) < shard
end

local function markVoid(shard, bytes)
	call('HSET', rows, shard, '0 0 0 0', text(shard) .. ':tally', 'bytes_done=' .. text(bytes))
	add('bytes_done', bytes)
end


-- hasChanged is for the file whose last shard this is.
local function hasChanged(last)
	local withoutFences = string.gsub(get('changed') or '', 'fence %d+ ', '')
	return string.find(withoutFences, ' ' .. last .. ' ', 1, true) ~= nil
end
