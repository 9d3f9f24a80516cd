-- title: The deepest rallies
-- description: The rallies with the most replies.
-- param: limit = 20 -- most rows
-- param: thread = '' -- only this thread
SELECT started_at, rally_id, thread_id, replies, length(bots) AS bot_count, tool_calls, outcome, cost_usd, prompt
FROM bare_rallies
WHERE replies > 0 AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
ORDER BY replies DESC, tool_calls DESC, started_at DESC, rally_id
LIMIT {limit:UInt32}
