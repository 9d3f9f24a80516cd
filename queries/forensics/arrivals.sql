-- The events of some rounds, but for those that an earlier round had already.
WITH loaded AS (
    SELECT ts, event_id FROM stored_events WHERE round > {after:UInt64} AND round <= {settled:UInt64}
)
SELECT * FROM transcript
WHERE ({source:String} = '' OR source = {source:String}) AND ({thread:String} = '' OR thread_id = {thread:String}) AND ({trace:String} = '' OR trace_id = {trace:String})
    AND (ts, event_id) IN (SELECT ts, event_id FROM stored_events WHERE (ts, event_id) IN loaded GROUP BY ts, event_id HAVING min(round) > {after:UInt64})
ORDER BY ts, source != 'stream', source, position
