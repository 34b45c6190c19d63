-- Makes a ledger agree with its rows: a chunk that has all of them is committed, and any other is open.
-- ARGV     how many digests and fields of rows were seen, how many chunks there are,
--          the tally of their rows, the cause for a chunk that is opened again,
--          how many commits of pages were seen
-- Returns  'changed', having done nothing, if more has been stored since it was seen
if get('cancelled') then return {'cancelled'} end
local commits = call('HGET', rows, 'commits') or ''
if call('HLEN', digests) ~= tonumber(ARGV[2]) or call('HLEN', rows) ~= tonumber(ARGV[3]) or commits ~= ARGV[7] then
	return {'ok', 'changed'}
end
local chunks = tonumber(ARGV[4])

-- Without its digest a chunk must be admitted again, and so must all after it.
if chunks < count('chunks') then
	call('HDEL', meta, 'sealed')
	set('sent', math.min(chunks, count('sent')))
end
call('HDEL', meta, 'finished')
for _, key in ipairs({digests, open, rows}) do
	for _, field in ipairs(call('HKEYS', key)) do
		local chunk = tonumber(string.match(field, '^%d+') or '-1')
		if chunk >= chunks then
			call('HDEL', key, field)
			call('DEL', data(chunk), pageKey(field))
		end
	end
end
for _, field in ipairs(call('HKEYS', meta)) do
	local kind, which = string.match(field, '^(%a+):(.*)')
	if kind == 'outcome' or kind == 'rotations' then set(field, 0) end
	if kind == 'failed' and tonumber(which) >= chunks then call('HDEL', meta, field) end
end
for _, field in ipairs({'done', 'cached', 'invalid', 'mismatched', 'compared', 'narrow', 'committed', 'backlog', 'owed'}) do
	set(field, 0)
end
if not isByValue() then
	for _, field in ipairs({'total', 'pages', 'bytes_done', 'files_done', 'skipped', 'cache_failed', 'cache_full'}) do set(field, 0) end
	set('commits', tonumber(commits) or 0)
end
set('chunks', chunks)
addTally(ARGV[5])

for chunk = 0, chunks - 1 do
	local entry, failed = openEntry(chunk), 'failed:' .. text(chunk)
	local drained = isByValue() and call('HEXISTS', rows, text(chunk) .. ':tally') == 1
	if drained or call('HEXISTS', rows, chunk) == 1 then
		call('HDEL', open, chunk)
		call('HDEL', meta, failed)
		call('DEL', data(chunk))
		add('committed', 1)
	elseif entry then
		add('backlog', entry.bytes)
		add('owed', entry.owed)
	else
		call('HSET', open, chunk, newEntry(0, 0, 0, false))
		call('HSET', meta, failed, ARGV[6])
	end
end
if count('committed') == chunks then set('total', count('done')) end
save()
return {'ok'}
