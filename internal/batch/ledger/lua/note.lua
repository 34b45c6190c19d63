-- Notes the names of files, while their kind has few.
-- ARGV  how many names a kind may have; then for each name, its kind and itself
local counts = {}
for _, field in ipairs(call('HKEYS', meta)) do
	local kind = string.match(field, '^(%a+):') or ''
	counts[kind] = (counts[kind] or 0) + 1
end

-- After a delete, Redis lets a script write even when it is full.
call('HDEL', meta, 'none')
for i = 3, #ARGV, 2 do
	local kind = ARGV[i]
	if (counts[kind] or 0) < tonumber(ARGV[2]) then
		counts[kind] = (counts[kind] or 0) + call('HSET', meta, kind .. ':' .. ARGV[i + 1], 1)
	end
end
return {'ok'}
