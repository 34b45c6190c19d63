-- Notes the names of files, while their sort has few.
-- Args  most: how many names a sort may have; and note1, note2 and so on, each as '<sort>:<name>'
local function sortOf(field) return string.match(field, '^(%a+):') or '' end

local counts = parseWords('')
for _, field in ipairs(call('HKEYS', meta)) do counts[sortOf(field)] = counts[sortOf(field)] + 1 end

writeEvenIfFull(meta)
local i = 1
while args['note' .. i] do
	local field = args['note' .. i]
	local sort = sortOf(field)
	if counts[sort] < tonumber(args.most) then counts[sort] = counts[sort] + call('HSET', meta, field, 1) end
	i = i + 1
end
return {'ok'}
