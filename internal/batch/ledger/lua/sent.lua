-- Notes that waiting tasks are in their queue. One may already have run, and moved on.
-- Args  tasks: the number and the attempt of each
writeEvenIfFull(meta)
for number, attempt in string.gmatch(args.tasks, '(%d+) (%d+)') do
	local task = readTask(number)
	if task and task.state == 'waiting' and task.attempt == tonumber(attempt) then
		task.state = 'sent'
		writeTask(number, task)
	end
end
return {'ok'}
