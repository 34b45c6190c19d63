-- What every script of snakeq's begins with.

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

-- now returns Redis's clock, in milliseconds.
local function now()
	local time = call('TIME')
	return time[1] * 1000 + math.floor(time[2] / 1000)
end

