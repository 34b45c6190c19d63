-- What every script of snakeq's begins with.

-- args has the script's arguments by their names. A flag is '1' or '0'.
local args = {}
for i = 1, #ARGV, 2 do args[ARGV[i]] = ARGV[i + 1] end

-- Redis 7.2.0 to 7.2.4 would write a large number in exponent form.
local function text(value)
	if type(value) == 'number' then return string.format('%.0f', value) end
	return value
end

-- call is the only way in which a script runs a command.
local function call(...)
	local words = {...}
	for i, word in ipairs(words) do words[i] = text(word) end
	return redis.call(unpack(words))
end

-- writeEvenIfFull deletes nothing from a hash. After any delete, a full Redis lets a script write.
local function writeEvenIfFull(hash) call('HDEL', hash, 'none') end

-- now returns Redis's clock, in milliseconds.
local function now()
	local time = call('TIME')
	return time[1] * 1000 + math.floor(time[2] / 1000)
end

