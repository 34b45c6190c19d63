package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

const luaNow = `
local function now()
	local t = redis.call('TIME')
	return t[1] * 1000 + math.floor(t[2] / 1000)
end
`

// ledgerScript makes a script that runs on one generation of one batch.
//
//	KEYS     meta, open, digests, rows, invalid
//	ARGV[1]  the generation; the script's own arguments follow
//	returns  a list: 'ok' and the script's results, or the name of a refusal
//
// settle sets the expiry. A batch never expires while it has tasks, and an
// unsealed one waits at least a day for its resume.
func ledgerScript(body string) *redis.Script {
	return redis.NewScript(luaNow + `
local meta, open, digests, rows, invalid = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local function data(chunk) return meta .. ':' .. ARGV[1] .. ':chunk:' .. chunk end
local function get(field) return redis.call('HGET', meta, field) end
local function count(field) return tonumber(get(field) or '0') end
local function add(field, n) redis.call('HINCRBY', meta, field, n) end
local function settle()
	local idle, cancelled, ttl = count('chunks') == count('committed'), get('cancelled'), count('ttl')
	if cancelled or idle and get('sealed') then
		redis.call('HSETNX', meta, 'finished', now())
	elseif ttl > 0 then
		ttl = math.max(ttl, 86400000)
	end
	for _, key in ipairs(KEYS) do
		if ttl > 0 and (idle or cancelled) then redis.call('PEXPIRE', key, ttl) else redis.call('PERSIST', key) end
	end
end
if get('generation') ~= ARGV[1] then return {'unknown'} end
` + body)
}

var refusals = map[string]error{"unknown": ErrUnknown, "cancelled": ErrCancelled, "mismatch": ErrMismatch, "lost": ErrLostWrite}

func (r Ref) scriptKeys() []string {
	return []string{r.meta(), r.key("open"), r.key("digests"), r.key("rows"), r.key("invalid")}
}

func (s *Store) run(ctx context.Context, script *redis.Script, ref Ref, args ...any) ([]string, error) {
	return results(script.Run(ctx, s.rdb, ref.scriptKeys(), append([]any{ref.Generation}, args...)...))
}

func results(cmd *redis.Cmd) ([]string, error) {
	reply, err := cmd.StringSlice()
	if err != nil {
		return nil, err
	}
	return reply[1:], refusals[reply[0]]
}

// do is run for a script without results.
func (s *Store) do(ctx context.Context, script *redis.Script, ref Ref, args ...any) error {
	_, err := s.run(ctx, script, ref, args...)
	return err
}
