package store

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// PreviewOnly makes this store's client see only the first 200 bytes of each
// task's payload. asynqmon lists tasks with their payloads, of up to 32 MB each,
// to show one line about them; this cuts them before they leave Redis.
// The store must not be used to copy tasks afterwards.
func (s *Store) PreviewOnly() { s.rdb.AddHook(preview{s.rdb}) }

type preview struct{ rdb *redis.Client }

// luaShorten cuts one field of a protobuf message. asynq stores a task as one
// with its payload in field 2, and a busy worker as one with it in field 6.
const luaShorten = `
local function shorten(msg, field)
	local at = 1
	local function varint()
		local n, unit = 0, 1
		repeat
			local byte = string.byte(msg, at) or 0
			n, unit, at = n + byte % 128 * unit, unit * 128, at + 1
		until byte < 128
		return n
	end
	while msg and at <= #msg do
		local tag = varint()
		local before, size = at - 1, varint()
		if tag == field * 8 + 2 and size > 200 then
			return string.sub(msg, 1, before) .. string.char(200, 1) .. string.sub(msg, at, at + 199) .. string.sub(msg, at + size)
		elseif tag % 8 == 2 then
			at = at + size
		end
	end
	return msg
end
`

// luaPreview goes before those of asynq's scripts that read tasks.
const luaPreview = luaShorten + `
local server = redis
local redis = {error_reply = server.error_reply, call = function(command, key, field, ...)
	if not field then return server.call(command, key) end
	local reply = server.call(command, key, field, ...)
	if command == 'HMGET' and field == 'msg' then reply[1] = shorten(reply[1], 2) end
	return reply
end}
`

// KEYS: one server's hash of busy workers. Returns its values.
const previewWorkers = luaShorten + `
local workers = {}
for i, id in ipairs(redis.call('HKEYS', KEYS[1])) do workers[i] = shorten(redis.call('HGET', KEYS[1], id), 6) end
return workers`

func (preview) DialHook(next redis.DialHook) redis.DialHook { return next }

func (preview) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (p preview) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		switch args := cmd.Args(); cmd.Name() {
		case "evalsha":
			return redis.ErrNoScript // so that the script comes again, as text
		case "eval":
			if script, _ := args[1].(string); strings.Contains(script, `"HMGET"`) && strings.Contains(script, `"msg"`) &&
				!strings.Contains(script, `"HSET"`) {
				args[1] = luaPreview + script
			}
		case "hvals":
			key, _ := args[1].(string)
			values, ok := cmd.(*redis.StringSliceCmd)
			if !ok {
				return errors.ErrUnsupported
			}
			workers, err := p.rdb.Eval(ctx, previewWorkers, []string{key}).StringSlice()
			values.SetVal(workers)
			return err
		}
		return next(ctx, cmd)
	}
}
