-- Makes a task wait for its next attempt.
-- Args     task, and its attempt and state as they were read; reason
-- Returns  'released' if it did
local task = readUnmovedTask()
if not task then return {'ok'} end
writeEvenIfFull(meta)
if args.reason == 'retried' then
	if payloadOf(args.task, task) == '' then return {'ok'} end
	task.stalls = 0
	if task.state == 'failed' then call('HDEL', meta, 'changed') end -- the user may have put the files back
elseif task.state == 'failed' then
	return {'ok'}
elseif args.reason == 'stalled' then
	task.stalls = task.stalls + 1
end
task.state, task.attempt = 'waiting', task.attempt + 1
writeTask(args.task, task)
clearFailure(args.task)
return {'ok', 'released'}
