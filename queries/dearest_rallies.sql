-- title: The dearest rallies
-- description: The rallies that cost the most.
-- param: limit = 20 -- most rows
-- param: thread = '' -- only this thread
SELECT started_at, rally_id, thread_id, cost_usd, replies, unpriced_replies, tool_calls, outcome, prompt
FROM bare_rallies
WHERE cost_usd > 0 AND started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
ORDER BY cost_usd DESC, started_at DESC, rally_id
LIMIT {limit:UInt32}
