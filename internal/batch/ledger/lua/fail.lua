-- Marks a task as failed.
-- Args     task, and its attempt and state as they were read
--          cause; roots_differ; halts: no other task is to be sent while this one is failed
-- Returns  'failed' if it did
local task = readUnmovedTask()
if not task then return {'ok'} end
writeEvenIfFull(meta)
-- The cause goes first, so that a torn script leaves no failed task that the batch does not know of.
call('HSET', meta, 'failed:' .. args.task, args.cause, 'roots_differ', args.roots_differ)
if args.halts == '1' then call('HSET', meta, 'halted', args.task) end
task.state = 'failed'
writeTask(args.task, task)
return {'ok', 'failed'}
