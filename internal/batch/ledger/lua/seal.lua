-- Ends a batch's input.
-- Args  tasks: how many it has
if get('cancelled') then return {'cancelled'} end
local tasks = tonumber(args.tasks)
if tasks > count('tasks') then return {'lost'} end
if tasks < count('tasks') then return {'mismatch'} end
if get('attended') and not isIdle() then return {'lost'} end
if not get('sealed') then
	set('sealed', 1)
	save()
end
return {'ok'}
