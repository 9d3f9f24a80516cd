SELECT * FROM (
    SELECT * FROM transcript
    WHERE ({source:String} = '' OR source = {source:String}) AND ({thread:String} = '' OR thread_id = {thread:String}) AND ({trace:String} = '' OR trace_id = {trace:String})
        AND ({thread:String} != '' OR {trace:String} != '' OR (ts, event_id) IN (
            SELECT DISTINCT ts, event_id FROM stored_events WHERE {source:String} = '' OR source = {source:String} ORDER BY ts DESC, event_id DESC LIMIT {limit:UInt32} + 1000))
    ORDER BY ts DESC, source != 'stream' DESC, source DESC, position DESC LIMIT {limit:UInt32}
)
ORDER BY ts, source != 'stream', source, position
