-- The index narrows by whole ASCII words. Each word, as typed, must then be there too.
WITH hits AS (
    SELECT DISTINCT ts, event_id FROM stored_events
    WHERE (empty({tokens:Array(String)}) OR hasAllTokens(searchable, {tokens:Array(String)}))
        AND arrayAll(word -> positionCaseInsensitiveUTF8(searchable, word) > 0, {words:Array(String)})
        AND ts >= {since:DateTime64(3, 'UTC')} AND ts < {until:DateTime64(3, 'UTC')}
        AND ({source:String} = '' OR source = {source:String})
        AND ({kind:String} = '' OR kind = {kind:String})
        AND ({level:String} = '' OR level = {level:String})
        AND ({thread:String} = '' OR (ts, event_id) IN (SELECT ts, event_id FROM timeline WHERE {thread:String} != '' AND thread_id = {thread:String}))
    ORDER BY ts DESC, event_id DESC LIMIT {limit:UInt32}
)
SELECT * FROM transcript WHERE (ts, event_id) IN hits ORDER BY ts DESC, position DESC
