-- title: Findings
-- description: The latest faults, with what to do about each.
-- param: kind = '' -- only this kind
-- param: thread = '' -- only this thread
-- param: limit = 50 -- most rows
SELECT ts, ended_at, severity, kind, thread_id, rally_id, trace_id, summary, advice
FROM findings
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
    AND ({kind:String} = '' OR kind = {kind:String})
    AND ({thread:String} = '' OR thread_id = {thread:String})
ORDER BY ts DESC, kind
LIMIT {limit:UInt32}
