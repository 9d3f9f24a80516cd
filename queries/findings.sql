-- title: Findings
-- description: The latest faults, with what to do about each.
-- param: kind = '' -- only this kind
-- param: thread = '' -- only this thread
-- param: limit = 50 -- most rows
SELECT ts, ended_at, severity, kind, thread_id, rally_id, trace_id, summary, advice
FROM findings_between(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}, thread = {thread:String})
WHERE ts >= {since:DateTime64(3, 'UTC')} AND ({kind:String} = '' OR kind = {kind:String})
ORDER BY ts DESC, kind, thread_id, rally_id, trace_id, summary
LIMIT {limit:UInt32}
