-- What every step on one batch begins with. It does nothing to a batch of another generation, or of format 4 or later.
-- Keys  as for the ledger's scripts
-- Args  generation
--
-- The older formats differ from format 4 in these ways:
--   record   'generation', 'chunks', 'committed' and 'slots' are now 'gen', 'tasks', 'closed' and 'window'. There was no 'kind':
--            format 1 is by value, 2 is shared, and 3 is written.
--   open     '<attempt> <stalls> <bytes> <admitted>', and later also '<owed> <bytes of input> <place>'
--   input    its key had ':chunk:'
--   digests  '<digest> <first row>'
--   rows     in format 1, a task to its rows, or else '<task>:tally'. In format 3, a task to its tally
--   invalid  in format 1, it listed tasks
local meta, open, waiting, _, digests, rows, invalid = unpack(KEYS)
local prefix = meta .. ':' .. args.generation .. ':'

local function get(field) return call('HGET', meta, field) end

local function count(field) return tonumber(get(field) or '0') end

local format = string.match(get('version') or '', '^([123])>4$') or string.match(get('version') or '', '^([123])$')
if not format or (get('generation') or get('old_generation')) ~= args.generation then return 0 end
writeEvenIfFull(meta)

local function keepExpiry(key)
	local ttl = call('PTTL', meta)
	if ttl >= 0 then call('PEXPIRE', key, math.max(ttl, 1)) end
end

-- countIn returns one counter of a tally such as 'done=3 cached=1'.
local function countIn(tally, name) return tonumber(string.match(' ' .. (tally or ''), ' ' .. name .. '=(%d+)') or '0') end

