-- Leaves a task to the batch's own worker, unless that has it already.
-- Args  task, and its attempt and state as they were read; cause
local task = readUnmovedTask()
if not task or task.state == 'taken' or task.state == 'failed' then return {'ok'} end
writeEvenIfFull(meta)
-- The cause goes first, since the own worker finds the task by it.
call('HSET', meta, 'declined:' .. args.task, args.cause)
task.state = 'declined'
writeTask(args.task, task)
return {'ok'}
