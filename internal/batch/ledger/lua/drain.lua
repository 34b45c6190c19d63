-- Frees pages, and notes which one their reader needs next. That place never moves back.
-- Args  pages: their fields; next_task and next_page
writeEvenIfFull(meta)
for field in string.gmatch(args.pages, '%S+') do dropPage(field) end

local nextTask, nextPage = tonumber(args.next_task), tonumber(args.next_page)
local task, page = string.match(get('drained') or '0 0', '(%d+) (%d+)')
if nextTask > tonumber(task) or (nextTask == tonumber(task) and nextPage >= tonumber(page)) then
	call('HSET', meta, 'drained', args.next_task .. ' ' .. args.next_page)
end
return {'ok'}
