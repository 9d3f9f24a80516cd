-- title: Recent rallies
-- description: The latest rallies, with their outcome, gate verdicts and cost.
-- param: thread = '' -- only this thread
-- param: outcome = '' -- only this outcome
-- param: limit = 50 -- most rows
SELECT started_at, rally_id, thread_id, outcome, replies, gate_yes, gate_no, cost_usd, duration_ms, prompt
FROM bare_rallies
WHERE started_at >= {since:DateTime64(3, 'UTC')} AND started_at < {until:DateTime64(3, 'UTC')}
    AND ({thread:String} = '' OR thread_id = {thread:String})
    AND ({outcome:String} = '' OR outcome = {outcome:String})
ORDER BY started_at DESC, position DESC, rally_id
LIMIT {limit:UInt32}
