-- One exchange, for the plugin and the native program alike. See docs/sharing.md.
-- ARGV: epoch, cursor, page size, position to trim before, records to append...
-- Returns the epoch, the time in ms, and a page of the entries after the cursor.
local stream, epoch_key = KEYS[1], KEYS[2]
local cursor, keep_s = ARGV[2], 604800
local time = redis.call('TIME')
local epoch = redis.call('GET', epoch_key)
local lost = not epoch or redis.call('EXISTS', stream) == 0
if not lost and epoch == ARGV[1] then
  -- A trim takes the oldest first, so this gap means a restart from an older snapshot.
  local seen = redis.call('XREVRANGE', stream, cursor, '-', 'COUNT', 1)[1]
  lost = seen and seen[1] ~= cursor
end
if lost then
  -- Leaves an empty stream, and fails on a key of another type.
  epoch = redis.call('XADD', stream, 'MAXLEN', 0, '*', 'r', '') .. '.' .. time[2]
  redis.call('SET', epoch_key, epoch)
end
for i = 5, #ARGV do
  redis.call('XADD', stream, '*', 'r', ARGV[i])
end
if epoch ~= ARGV[1] then
  cursor = '0-0'
elseif ARGV[4] ~= '0' then
  redis.call('XTRIM', stream, 'MINID', ARGV[4])
end
if lost or #ARGV > 4 then
  redis.call('EXPIRE', stream, keep_s)
  redis.call('EXPIRE', epoch_key, keep_s)
end
return {epoch, time[1] * 1000 + math.floor(time[2] / 1000),
        redis.call('XRANGE', stream, '(' .. cursor, '+', 'COUNT', ARGV[3])}
