package store

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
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

// Described begins a payload that a preview has replaced with its description.
const Described = "described: "

// luaPreview goes before those of asynq's scripts that read tasks. Lua takes
// 8 ms to load a megabyte, and Redis stands still meanwhile. So a task of that
// size, which is one grid, is not loaded: its key tells nearly all about it.
const luaPreview = luaShorten + `
local server = redis
local function sketch(key)
	local queue, id, batch, chunk = string.match(key, '^asynq:{(snakeq%-%a+)}:t:(([^:]+):%w+:(%d+):%d+)$')
	local size = id and server.call('HSTRLEN', key, 'msg')
	if not size or size < 1048576 then return nil end
	local msg = ''
	for field, text in ipairs({'` + task.Type + `', string.format('` + Described + `batch %s, chunk %s, 1 grid, %.1f KB', batch, chunk, size / 1024), id, queue}) do
		msg = msg .. string.char(field * 8 + 2, #text) .. text
	end
	return msg
end
local redis = {error_reply = server.error_reply, call = function(command, key, field, ...)
	if not field then return server.call(command, key) end
	if command ~= 'HMGET' or field ~= 'msg' then return server.call(command, key, field, ...) end
	local reply = server.call(command, key, '', ...)
	reply[1] = sketch(key) or shorten(server.call('HGET', key, 'msg'), 2)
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
