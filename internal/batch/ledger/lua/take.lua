-- Notes that the batch's own worker has a task.
-- Args     task, and its attempt and state as they were read
-- Returns  its payload, unless it has moved since
local task = readUnmovedTask()
if not task then return {'ok'} end
writeEvenIfFull(meta)
task.state = 'taken'
writeTask(args.task, task)
return {'ok', payloadOf(args.task, task)}
