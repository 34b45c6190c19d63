-- Ends a batch's input.
-- ARGV  the number of chunks
if get('cancelled') then return {'cancelled'} end
local chunks = tonumber(ARGV[2])
if chunks > count('chunks') then return {'lost'} end
if chunks < count('chunks') then return {'mismatch'} end
if not get('sealed') then
	set('sealed', 1)
	set('sent', chunks)
	save()
end
return {'ok'}
