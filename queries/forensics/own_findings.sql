-- The findings on one rally or trace.
SELECT ts, ended_at, kind, severity, summary, advice FROM findings
WHERE ({rally:String} != '' AND rally_id = {rally:String} AND thread_id = {thread:String}) OR ({trace:String} != '' AND trace_id = {trace:String})
ORDER BY ts, kind LIMIT 100
